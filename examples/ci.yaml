# A cluster for one pull request, on Spot, that deletes itself:
#   slipway apply -f examples/ci.yaml --name pr-1234 --ttl 2h
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: ci
  region: us-west-2
  tags:
    purpose: ci

availabilityZones: [us-west-2a, us-west-2b]

managedNodeGroups:
  - name: runners
    instanceTypes: [m5.large, m6i.large]
    spot: true
    desiredCapacity: 2
    volumeSize: 40
    privateNetworking: true

slipway:
  ttl: 4h
  delete:
    volumes: delete # test data goes with the cluster
