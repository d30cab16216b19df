package resource

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/spec"
	"github.com/slipway-eks/slipway/internal/store"
)

// resolveNetwork finds the user's VPC and subnets, and checks that they are
// what the spec says. It only reads: Slipway never changes them.
func (c *Cluster) resolveNetwork(ctx context.Context) (store.Network, error) {
	wish := &c.Spec.VPC
	network := store.Network{Existing: true, VPC: wish.ID}
	filter := EC2Filter("vpc-id", wish.ID)
	if wish.ID == "" {
		given := slices.Concat(slices.Collect(maps.Values(wish.Subnets.Public)), slices.Collect(maps.Values(wish.Subnets.Private)))
		filter = EC2Filter("subnet-id", union(mapped(given, func(s spec.Subnet) string { return s.ID }))...)
	}
	subnets, err := c.describeSubnets(ctx, filter)
	if err != nil {
		return network, err
	}
	for _, side := range []string{"public", "private"} {
		given := wish.Subnets.Side(side == "private")
		for _, name := range slices.Sorted(maps.Keys(given)) {
			found, err := matchSubnet(subnets, given[name], "vpc.subnets."+side+"."+name)
			if err != nil {
				return network, err
			}
			if network.VPC = cmp.Or(network.VPC, str(found.VpcId)); network.VPC != str(found.VpcId) {
				return network, invalid("SubnetsInTwoVPCs", "List subnets of one VPC.", "vpc.subnets: %s is not in %s", str(found.SubnetId), network.VPC)
			}
			network.Subnets = append(network.Subnets, store.Subnet{
				Name: name, ID: str(found.SubnetId), Zone: str(found.AvailabilityZone), CIDR: str(found.CidrBlock), Public: side == "public",
			})
			network.Zones = union(network.Zones, []string{str(found.AvailabilityZone)})
		}
	}
	if was := c.Life.Network().VPC; c.Plane().ARN != "" && was != network.VPC {
		return network, invalid("OtherVPC", "List subnets of "+was+", or make a new cluster.", "vpc.subnets: a cluster cannot move to %s", network.VPC)
	}
	network.CIDR, err = c.checkVPC(ctx, network.VPC)
	return network, err
}

func matchSubnet(subnets []types.Subnet, want spec.Subnet, field string) (types.Subnet, error) {
	agrees := func(given string, actual *string) bool { return given == "" || given == str(actual) }
	matches := slices.DeleteFunc(slices.Clone(subnets), func(s types.Subnet) bool {
		return !agrees(want.ID, s.SubnetId) || !agrees(want.AZ, s.AvailabilityZone) || !agrees(want.CIDR, s.CidrBlock)
	})
	switch len(matches) {
	case 0:
		return types.Subnet{}, invalid("SubnetNotFound", "Check its id, az and cidr against the VPC.", "%s: no subnet matches %s", field, encoded(want))
	case 1:
		return matches[0], nil
	}
	return types.Subnet{}, invalid("SubnetAmbiguous", "Give its id.", "%s: %d subnets match %s", field, len(matches), encoded(want))
}

// checkVPC returns the VPC's range.
func (c *Cluster) checkVPC(ctx context.Context, id string) (string, error) {
	out, err := c.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: []types.Filter{EC2Filter("vpc-id", id)}})
	if err != nil {
		return "", err
	}
	if len(out.Vpcs) == 0 {
		return "", invalid("VpcNotFound", "Check vpc.id and metadata.region.", "vpc.id: there is no %s", id)
	}
	vpc := out.Vpcs[0]
	ranges := append(mapped(vpc.CidrBlockAssociationSet, func(a types.VpcCidrBlockAssociation) string { return str(a.CidrBlock) }), str(vpc.CidrBlock))
	cidr := cmp.Or(c.Spec.VPC.CIDR, str(vpc.CidrBlock))
	if !slices.Contains(ranges, cidr) {
		return "", invalid("VpcRangeDiffers", "Remove vpc.cidr, or write "+str(vpc.CidrBlock)+".", "vpc.cidr: %s is not a range of %s", cidr, id)
	}
	support, hostnames, err := c.vpcDNS(ctx, id)
	if err == nil && (!support || !hostnames) {
		err = invalid("VpcDnsOff", "Turn on DNS resolution and DNS hostnames for the VPC, then apply again.", "nodes cannot join a cluster in %s while its DNS is off", id)
	}
	return cidr, err
}
