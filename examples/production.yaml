# A long-lived cluster: a pinned version, a NAT gateway per zone, audit logs, roles for
# workloads, and protection from deletion. To upgrade it, raise the version and apply again.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: production
  region: us-west-2
  version: "1.34"
  tags:
    environment: production

vpc:
  cidr: 10.40.0.0/16
  nat:
    gateway: HighlyAvailable
  clusterEndpoints:
    publicAccess: true
    privateAccess: true

accessConfig:
  authenticationMode: API

cloudWatch:
  clusterLogging:
    enableTypes: [api, audit, authenticator]
    logRetentionInDays: 90

iam:
  withOIDC: true
  serviceAccounts:
    - metadata:
        name: aws-load-balancer-controller
        namespace: kube-system
      wellKnownPolicies:
        awsLoadBalancerController: true
  podIdentityAssociations:
    - namespace: kube-system
      serviceAccountName: cluster-autoscaler
      wellKnownPolicies:
        autoScaler: true

addons:
  - name: eks-pod-identity-agent
  - name: aws-ebs-csi-driver
  - name: coredns
    configurationValues: |
      replicaCount: 3

managedNodeGroups:
  - name: system
    instanceType: m6i.large
    minSize: 3
    maxSize: 6
    privateNetworking: true
    volumeEncrypted: true
    labels:
      role: system
    nodeRepairConfig:
      enabled: true

nodeGroups:
  - name: apps
    instanceType: m6i.xlarge
    minSize: 3
    maxSize: 20
    privateNetworking: true
    volumeEncrypted: true
    disablePodIMDS: true
    propagateASGTags: true
    labels:
      role: apps
    tags:
      k8s.io/cluster-autoscaler/enabled: "true"
      k8s.io/cluster-autoscaler/production: owned

slipway:
  deletionProtection: true
  upgrade:
    maxParallelGroups: 1
  nodeGroups:
    apps:
      drainTimeout: 30m
