# A cluster in a VPC that you already have. Put in your own IDs.
# Slipway never changes, tags or deletes the VPC or its subnets. The private ones need a route to AWS's APIs.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: existing-vpc
  region: us-west-2

vpc:
  id: vpc-0123456789abcdef0
  subnets:
    private:
      us-west-2a: {id: subnet-0123456789abcdef0}
      us-west-2b: {id: subnet-0123456789abcdef1}
  clusterEndpoints:
    publicAccess: true
    privateAccess: true

managedNodeGroups:
  - name: workers
    instanceType: m6i.large
    minSize: 2
    maxSize: 6
    privateNetworking: true
