package grant

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/slipway-eks/slipway/internal/spec"
)

func summary(s Set) string {
	var names []string
	for _, arn := range s.Managed {
		names = append(names, path.Base(arn))
	}
	return strings.Join(append(names, slices.Sorted(maps.Keys(s.Inline))...), " ")
}

func TestWhatEachRoleGets(t *testing.T) {
	mine := []string{"arn:aws:iam::1:policy/mine"}
	auto := &spec.Cluster{AutoModeConfig: spec.AutoModeConfig{Enabled: true}}
	for _, c := range []struct {
		got  Set
		want string
	}{
		{Node(&spec.NodeGroup{}, "aws", true), "AmazonEC2ContainerRegistryPullOnly AmazonEKSWorkerNodePolicy AmazonEKS_CNI_Policy AmazonSSMManagedInstanceCore"},
		{Node(&spec.NodeGroup{}, "aws", false), "AmazonEC2ContainerRegistryPullOnly AmazonEKSWorkerNodePolicy AmazonSSMManagedInstanceCore"},
		{Node(&spec.NodeGroup{IAM: spec.NodeIAM{AttachPolicyARNs: mine}}, "aws", true), "mine AmazonEC2ContainerRegistryPullOnly"},
		{Node(&spec.NodeGroup{Managed: true, IAM: spec.NodeIAM{AttachPolicyARNs: mine, AttachPolicy: spec.Object{"a": "b"}}}, "aws", true), "mine custom"},
		{Cluster(&spec.Cluster{IAM: spec.IAM{VPCResourceControllerPolicy: true}}, "aws"), "AmazonEKSClusterPolicy AmazonEKSVPCResourceController"},
		{Cluster(auto, "aws"), "AmazonEKSBlockStoragePolicy AmazonEKSClusterPolicy AmazonEKSComputePolicy AmazonEKSLoadBalancingPolicy AmazonEKSNetworkingPolicy"},
		{AutoModeNode("aws"), "AmazonEC2ContainerRegistryPullOnly AmazonEKSWorkerNodeMinimalPolicy AmazonElasticContainerRegistryPublicReadOnly"},
		{AutoModeNode("aws-us-gov"), "AmazonEC2ContainerRegistryPullOnly AmazonEKSWorkerNodeMinimalPolicy"},
		{Fargate("aws"), "AmazonEKSFargatePodExecutionRolePolicy"},
		{Addon(&spec.Addon{Name: spec.VPCCNI}, "aws"), "AmazonEKS_CNI_Policy"},
		{Addon(&spec.Addon{Name: spec.VPCCNI, AttachPolicyARNs: mine}, "aws"), "mine"},
		{PodIdentity(&spec.PodIdentityAssociation{PermissionPolicyARNs: mine, TargetRoleARN: "arn:aws:iam::2:role/r"}, "aws"), "mine target-role"},
	} {
		if got := summary(c.got); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

// turnOn sets a struct's switches one by one, and fails for any that adds nothing to the role.
func turnOn(t *testing.T, switches any, grant func() Set) Set {
	t.Helper()
	for field, value := range reflect.ValueOf(switches).Elem().Fields() {
		before := summary(grant())
		value.SetBool(true)
		if summary(grant()) == before && field.Name != "ALBIngress" { // spec folds the old name into the new
			t.Errorf("%s grants nothing", field.Name)
		}
	}
	return grant()
}

func TestReadyMadePoliciesFitOneRoleInAnyPartition(t *testing.T) {
	const partition = "aws-us-gov"
	var g spec.NodeGroup
	pod := spec.PodIdentityAssociation{TargetRoleARN: "arn:aws-us-gov:iam::111122223333:role/" + strings.Repeat("r", 512+64)}
	var account spec.ServiceAccount
	for _, all := range []Set{
		turnOn(t, &g.IAM.WithAddonPolicies, func() Set { return Node(&g, partition, true) }),
		turnOn(t, &pod.WellKnownPolicies, func() Set { return PodIdentity(&pod, partition) }),
		turnOn(t, &account.WellKnownPolicies, func() Set { return ServiceAccount(&account, partition) }),
	} {
		others := 0
		for name, text := range all.Inline {
			var d Document
			if err := json.Unmarshal([]byte(text), &d); err != nil || slices.ContainsFunc(d.Statement, func(s Statement) bool { return len(s.Action) == 0 || len(s.Resource) == 0 }) {
				t.Errorf("%s is malformed (%v): %s", name, err, text)
			}
			if name != "load-balancer-controller" {
				others += len(text)
			} else if len(text) > spec.LoadBalancerControllerRoom {
				t.Errorf("%s takes %d characters", name, len(text))
			}
		}
		if others > spec.OtherReadyMadeRoom {
			t.Errorf("the other policies take %d characters", others)
		}
		const defaultQuota = 10
		if len(all.Managed) > defaultQuota {
			t.Errorf("%d managed policies", len(all.Managed))
		}
		text := strings.Join(slices.AppendSeq(all.Managed, maps.Values(all.Inline)), " ")
		if strings.Count(text, "arn:") != strings.Count(text, "arn:"+partition+":") {
			t.Errorf("an ARN of another partition in %s", text)
		}
	}
}

func TestTrust(t *testing.T) {
	const provider = "arn:aws:iam::1:oidc-provider/oidc.example/id/A"
	namespace, name := AddonServiceAccount(spec.EFSCSIDriver)
	for got, want := range map[string]string{
		TrustEC2("aws"):    `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"},"Action":["sts:AssumeRole"]}]}`,
		TrustEC2("aws-cn"): `"ec2.amazonaws.com.cn"`,
		TrustEKS():         `{"Service":"eks.amazonaws.com"},"Action":["sts:AssumeRole","sts:TagSession"]`,
		TrustPodIdentity(): `{"Service":"pods.eks.amazonaws.com"},"Action":["sts:AssumeRole","sts:TagSession"]`,

		TrustFargate("aws", "us-west-2", "1", "c"): `{"ArnLike":{"aws:SourceArn":"arn:aws:eks:us-west-2:1:fargateprofile/c/*"}}`,
		TrustIRSA(provider, "n", "a"):              `{"StringEquals":{"oidc.example/id/A:aud":"sts.amazonaws.com","oidc.example/id/A:sub":"system:serviceaccount:n:a"}}`,
		TrustIRSA(provider, namespace, name):       `"StringLike":{"oidc.example/id/A:sub":"system:serviceaccount:kube-system:efs-csi-*"}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s\nlacks %s", got, want)
		}
	}
}
