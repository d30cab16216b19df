# The least that runs pods. With Auto Mode, EKS provides the nodes, networking and storage drivers.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: minimal
  region: us-west-2

autoModeConfig:
  enabled: true
