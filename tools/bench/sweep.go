package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/resource"
	"github.com/slipway-eks/slipway/internal/sandbox"
	"github.com/slipway-eks/slipway/internal/sandbox/lambdasim"
	"github.com/slipway-eks/slipway/internal/store"
)

// sweepRun is one scheduled sweep, over all its invocations.
type sweepRun struct {
	clusters, resources int
	// reads are of AWS's services, the table aside.
	reads, invocations int
	longest            time.Duration
	report             *store.Sweep
}

// sweepOnce waits for the schedule's next sweep, and follows it to its end.
func (r *rig) sweepOnce(clusters int) sweepRun {
	r.AdvanceUntil(time.Hour, func() bool { return r.Lambda.Running() == 0 })
	r.Advance(0) // the last invocation's result is not this sweep's
	s := &sweepRun{clusters: clusters, resources: len(r.Inventory()), report: &store.Sweep{}}
	continued, over := false, false
	r.Gateway.Observe(func(c *sandbox.Call) {
		switch {
		case over || c.Caller != sweeper:
		case c.Name == "lambda.Invoke":
			continued = true
		case !c.Mutates && !strings.HasPrefix(c.Name, "dynamodb."):
			s.reads++
		}
	})
	r.Lambda.Observe = func(result lambdasim.Result) {
		if over || result.Function.LogicalID != sweeper {
			return
		}
		s.invocations, s.longest = s.invocations+1, max(s.longest, result.Duration)
		if result.Error != "" {
			r.check(fmt.Errorf("the sweeper failed: %s", result.Reply))
		}
		over, continued = !continued, false
	}
	r.AdvanceUntil(day, func() bool { return over })
	report, err := r.store().Sweep(context.Background(), store.LatestSweep)
	if r.check(err); err == nil {
		s.report = report
	}
	return *s
}

func (r *rig) store() *store.Store {
	env, err := r.Env(sweeper)
	r.check(err)
	env.AWS = r.Outside()
	return store.New(env)
}

// addSweep allows the larger account a tenth more reads than its extra
// resources fill pages.
func (b *bench) addSweep(measure string, small, large sweepRun) {
	perPage := float64(large.reads-small.reads) / (float64(large.resources-small.resources) / awsPageSize)
	b.add(fmt.Sprintf(measure+" (1 seed)", large.clusters),
		"list calls grow with pages; inside Lambda's 900 s or continued",
		large.reads > small.reads && perPage <= 1.1 && large.report.State == store.SweepFinished && large.report.Failed == 0,
		"%d resources take %d reads, and a tenth as many %d: %.2f for each page more; %s in %d × at most %.0f s",
		large.resources, large.reads, small.reads, perPage, strings.ToLower(string(large.report.State)), large.invocations, large.longest.Seconds())
}

// orphansEach is how many resources each cluster without a record has left.
const orphansEach = 10

func (b *bench) sweep() error {
	var runs [2]sweepRun
	for i, n := range [2]int{b.fleet, 10 * b.fleet} {
		err := withRig(sandbox.Options{Seed: 1}, func(r *rig) {
			r.Account.PageSize = awsPageSize
			r.check(r.leaveOrphans(n))
			runs[i] = r.sweepOnce(n)
			if marked := runs[i].report.Marked; marked < n*orphansEach {
				r.check(fmt.Errorf("the sweep marked %d of %d orphans: %v", marked, n*orphansEach, runs[i].report.Problems))
			}
		})
		if err != nil {
			return err
		}
	}
	b.addSweep("A sweep over the orphans of %d clusters", runs[0], runs[1])
	return nil
}

func (r *rig) leaveOrphans(clusters int) error {
	ctx, client := context.Background(), ec2.NewFromConfig(r.Outside())
	installation, err := r.store().Installation(ctx)
	if err != nil {
		return err
	}
	r.Account.ReadLag = 0
	for i := range clusters {
		tagged := func(kind types.ResourceType, name string) []types.TagSpecification {
			tags := map[string]string{
				resource.TagInstallation: installation.ID, resource.TagStack: r.Name + "-" + r.Account.Region, resource.TagName: name,
				resource.TagUID: fmt.Sprintf("%016x", i), resource.TagCluster: fmt.Sprint("gone-", i),
			}
			spec := types.TagSpecification{ResourceType: kind}
			for _, key := range slices.Sorted(maps.Keys(tags)) {
				spec.Tags = append(spec.Tags, types.Tag{Key: &key, Value: new(tags[key])})
			}
			return []types.TagSpecification{spec}
		}
		vpc, err := client.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: tagged(types.ResourceTypeVpc, "vpc")})
		for n := 0; n < (orphansEach-1)/3 && err == nil; n++ {
			name, id := fmt.Sprint("part-", n), vpc.Vpc.VpcId
			_, err = client.CreateSubnet(ctx, &ec2.CreateSubnetInput{
				VpcId: id, CidrBlock: new(fmt.Sprintf("10.0.%d.0/24", n)), TagSpecifications: tagged(types.ResourceTypeSubnet, name),
			})
			if err == nil {
				_, err = client.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: id, TagSpecifications: tagged(types.ResourceTypeRouteTable, name)})
			}
			if err == nil {
				_, err = client.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
					VpcId: id, GroupName: &name, Description: &name, TagSpecifications: tagged(types.ResourceTypeSecurityGroup, name),
				})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
