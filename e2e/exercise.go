package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/slipway-eks/slipway/e2e/remains"
	"github.com/slipway-eks/slipway/internal/client"
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/store"
)

const clusterConfig = `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: %[1]s, region: %[2]s, version: %[3]q}
iam: {withOIDC: true}
cloudWatch:
  clusterLogging: {enableTypes: [authenticator], logRetentionInDays: 1}
managedNodeGroups:
  - {name: managed, instanceType: t3.medium, desiredCapacity: 1, volumeSize: %[4]d, privateNetworking: true}
nodeGroups:
  - {name: own, instanceType: t3.medium, desiredCapacity: 1, volumeSize: %[4]d, privateNetworking: true}
slipway: {ttl: 4h}
`

// exercise creates the cluster one version back, upgrades it, and rolls its
// nodes onto larger disks. AWS, not Slipway, says whether each of them happened.
func (t *trial) exercise(ctx context.Context) error {
	older, current, err := t.versions(ctx)
	if err != nil {
		return err
	}
	var nodes []string
	for _, stage := range []struct {
		name, version string
		disk          int
	}{{"create", older, 20}, {"upgrade", current, 20}, {"roll", current, 24}} {
		t.say("%s: Kubernetes %s, %d GiB disks", stage.name, stage.version, stage.disk)
		accepted, err := t.api.Apply(ctx, t.name, fmt.Appendf(nil, clusterConfig, t.name, t.aws.Region, stage.version, stage.disk), client.Consent{})
		if err == nil {
			err = t.follow(ctx, accepted, store.Ready)
		}
		if err == nil {
			err = t.checkVersion(ctx, stage.version)
		}
		if err == nil {
			nodes, err = t.checkNodes(ctx, nodes)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", stage.name, err)
		}
	}
	found, err := remains.Find(ctx, t.aws, t.clues...)
	t.clues = append(t.clues, found["volume"]...) // Once detached, one may mention nothing.
	if lacking := found.Lacks(); err == nil && len(lacking) > 0 {
		err = fmt.Errorf("AWS lists none of these for the running cluster: %q", lacking)
	}
	return err
}

// versions picks EKS's default and the one before it.
func (t *trial) versions(ctx context.Context) (older, current string, err error) {
	offered, err := cloud.All(ctx, eks.NewDescribeClusterVersionsPaginator(eks.NewFromConfig(t.aws), nil),
		func(o *eks.DescribeClusterVersionsOutput) []types.ClusterVersionInformation { return o.ClusterVersions })
	if err != nil {
		return "", "", err
	}
	for _, v := range offered {
		var minor int
		if _, err := fmt.Sscanf(aws.ToString(v.ClusterVersion), "1.%d", &minor); err == nil && v.DefaultVersion {
			return fmt.Sprintf("1.%d", minor-1), *v.ClusterVersion, nil
		}
	}
	return "", "", errors.New("EKS names no default version")
}

func (t *trial) checkVersion(ctx context.Context, want string) error {
	c := eks.NewFromConfig(t.aws)
	plane, err := c.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &t.name})
	if err != nil {
		return err
	}
	group, err := c.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: &t.name, NodegroupName: new("managed")})
	if err != nil {
		return err
	}
	if p, g := aws.ToString(plane.Cluster.Version), aws.ToString(group.Nodegroup.Version); p != want || g != want {
		return fmt.Errorf("EKS has the control plane at %s and the managed group at %s, not %s", p, g, want)
	}
	return nil
}

// checkNodes waits a little for two running nodes that are none of the old ones.
func (t *trial) checkNodes(ctx context.Context, old []string) ([]string, error) {
	for look := 1; ; look++ {
		out, err := ec2.NewFromConfig(t.aws).DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{
			{Name: new("tag-key"), Values: []string{"kubernetes.io/cluster/" + t.name}},
			{Name: new("instance-state-name"), Values: []string{"running"}},
		}})
		if err != nil {
			return nil, err
		}
		var nodes []string
		for _, r := range out.Reservations {
			for _, instance := range r.Instances {
				nodes = append(nodes, aws.ToString(instance.InstanceId))
			}
		}
		if len(nodes) == 2 && !slices.Contains(old, nodes[0]) && !slices.Contains(old, nodes[1]) {
			t.clues = append(t.clues, nodes...)
			return nodes, nil
		}
		if look == lastLooks {
			return nil, fmt.Errorf("EC2 runs the nodes %v, not two new ones in place of %v", nodes, old)
		}
		if err := t.api.Pause(ctx, lastLooks); err != nil {
			return nil, err
		}
	}
}
