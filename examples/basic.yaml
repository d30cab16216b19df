# A new VPC, a control plane and one managed group of two private nodes.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: basic
  region: us-west-2

managedNodeGroups:
  - name: workers
    instanceType: m6i.large
    minSize: 2
    maxSize: 4
    privateNetworking: true
