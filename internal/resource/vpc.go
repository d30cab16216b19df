package resource

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/plan"
	"github.com/slipway-eks/slipway/internal/store"
)

// VPCs take their main route table and default security group with them.
func VPCs() *Kind {
	return &Kind{
		Name: store.KindVPC, Lags: true, Retag: retagEC2,
		Wanted: func(c *Cluster) []string { return c.unlessExisting("vpc") },
		List: func(ctx context.Context, a *Account, s Scope) ([]Resource, error) {
			pages := ec2.NewDescribeVpcsPaginator(a.EC2, &ec2.DescribeVpcsInput{Filters: s.ec2Filters()})
			return cloud.All(ctx, pages, func(p *ec2.DescribeVpcsOutput) []Resource {
				return mapped(p.Vpcs, func(v types.Vpc) Resource { return ec2Resource(v.VpcId, v.Tags, v) })
			})
		},
		Delete: func(ctx context.Context, a *Account, r Resource) error {
			_, err := a.EC2.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &r.ID})
			return err
		},
	}
}

// EnsureVPC makes the VPC, with the DNS settings that nodes need to join.
func EnsureVPC(ctx context.Context, c *Cluster, d *Diff) error {
	return c.ownNetwork(ctx, VPCs(), func(found []Resource) error {
		tags := c.namedTags("vpc")
		vpc, err := c.Ensure(ctx, d, VPCs(), found, tags, c.Spec.VPC.CIDR, Attempt{Unsafe: true,
			Call: func(ctx context.Context, _ *string) (string, error) {
				out, err := c.EC2.CreateVpc(ctx, &ec2.CreateVpcInput{
					CidrBlock: &c.Spec.VPC.CIDR, TagSpecifications: ec2TagSpec(types.ResourceTypeVpc, tags),
				}, once)
				if err != nil {
					return "", err
				}
				return str(out.Vpc.VpcId), nil
			}})
		if err != nil {
			return err
		}
		// One call changes one attribute. A new VPC has resolution on and hostnames off.
		on := &types.AttributeBooleanValue{Value: new(true)}
		enable := func(in ec2.ModifyVpcAttributeInput) func(context.Context) error {
			return func(ctx context.Context) error {
				in.VpcId = c.vpcID()
				_, err := c.EC2.ModifyVpcAttribute(ctx, &in)
				return err
			}
		}
		if vpc == nil {
			d.Then(enable(ec2.ModifyVpcAttributeInput{EnableDnsHostnames: on}))
			return nil
		}
		support, hostnames, err := c.vpcDNS(ctx, vpc.ID)
		if err != nil {
			return err
		}
		if !support {
			d.Add(plan.Update, store.KindVPC, "vpc", "DNS resolution on", enable(ec2.ModifyVpcAttributeInput{EnableDnsSupport: on}))
		}
		if !hostnames {
			d.Add(plan.Update, store.KindVPC, "vpc", "DNS hostnames on", enable(ec2.ModifyVpcAttributeInput{EnableDnsHostnames: on}))
		}
		return nil
	})
}

func (c *Cluster) vpcDNS(ctx context.Context, id string) (support, hostnames bool, err error) {
	first, err := c.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: types.VpcAttributeNameEnableDnsSupport})
	if err != nil {
		return false, false, err
	}
	second, err := c.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: types.VpcAttributeNameEnableDnsHostnames})
	if err != nil {
		return false, false, err
	}
	return aws.ToBool(deref(first.EnableDnsSupport).Value), aws.ToBool(deref(second.EnableDnsHostnames).Value), nil
}
