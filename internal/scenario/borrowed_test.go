package scenario_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-eks/slipway/internal/sandbox/ec2sim"
	"github.com/slipway-eks/slipway/internal/sandbox/iamsim"
	"github.com/slipway-eks/slipway/internal/sandbox/service"
	"github.com/slipway-eks/slipway/internal/scenario"
	"github.com/slipway-eks/slipway/internal/spec"
)

const (
	usersIAM = "arn:aws:iam::111122223333:"
	usersKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
)

var (
	usersRolesPassable = scenario.Parameter("PassableRoles", usersIAM+"role/*")
	usersIdentities    = regexp.MustCompile(`arn:aws:iam::[0-9]+:(role|user|policy)/[\w+=.@/-]+`)
)

// lendIdentities makes every role, user and policy that a text names. The
// roles are fit for any job.
func lendIdentities(s *scenario.Scenario, text string) {
	var policies []string
	for _, name := range []string{"AmazonEKSClusterPolicy", "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"} {
		policies = append(policies, s.IAM.ManagedPolicyARN(name))
	}
	for _, arn := range usersIdentities.FindAllString(text, -1) {
		s.IAM.Seed(iamsim.Seed{ARN: arn, Policies: policies, Trusts: []string{
			"eks.amazonaws.com", "ec2.amazonaws.com", "pods.eks.amazonaws.com", "eks-fargate-pods.amazonaws.com",
		}})
	}
}

// lendVPC makes the VPC that a spec describes, with a way out of every subnet.
func lendVPC(s *scenario.Scenario, v spec.VPC) {
	id := scenario.Must(s.EC2.SeedVPC(ec2sim.VPC{ID: v.ID, CIDR: "192.168.0.0/16", DNSSupport: true, DNSHostnames: true}))
	zones, n := s.EC2.Zones(), 0
	add := func(subnet spec.Subnet, public bool) {
		made := scenario.Must(s.EC2.SeedSubnet(ec2sim.Subnet{
			ID: subnet.ID, VPCID: id, MapPublicIP: public,
			Zone: cmp.Or(subnet.AZ, zones[n%3].Name), CIDR: cmp.Or(subnet.CIDR, fmt.Sprintf("192.168.%d.0/24", 240+n)),
		}))
		n++
		if err := s.EC2.SeedRouteOut(made, public); err != nil {
			panic(err)
		}
	}
	add(spec.Subnet{}, true) // for the NAT gateway
	for _, private := range []bool{false, true} {
		side := v.Subnets.Side(private)
		for _, key := range slices.Sorted(maps.Keys(side)) {
			add(side[key], !private)
		}
	}
	for _, group := range v.ControlPlaneSecurityGroupIDs {
		scenario.Must(s.EC2.SeedGroup(ec2sim.Group{ID: group, VPCID: id}))
	}
}

// mustHoldOnly stops the test unless the account is as it was, tags included.
func mustHoldOnly(t *testing.T, s *scenario.Scenario, before []service.Item) {
	t.Helper()
	describe := func(items []service.Item) (lines []string) {
		for _, item := range items {
			lines = append(lines, fmt.Sprint(item.Type, " ", item.ID, " ", item.Tags))
		}
		return slices.Sorted(slices.Values(lines))
	}
	if got, want := describe(s.Inventory()), describe(before); !slices.Equal(got, want) {
		t.Fatalf("the account holds:\n%s\nand held before:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// mustBeSettled checks that a spec which was just applied has nothing left to
// plan, and that applying it again changes nothing.
func mustBeSettled(t *testing.T, s *scenario.Scenario, name, body string) {
	t.Helper()
	if changes := s.Plan(name, body).Changes; len(changes) > 0 {
		t.Errorf("the plan after an apply is not empty: %v", changes)
	}
	mark := s.Mark()
	s.Converge(name, body)
	if changes := mark.Changes(); len(changes) > 0 {
		t.Errorf("the second apply called %v", changes)
	}
}
