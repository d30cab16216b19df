package spec

import (
	"slices"
	"strings"
)

// lack is a real eksctl field that Slipway does not have.
type lack struct {
	name string
	cure string
	// harmless is eksctl's default, where that is not false, zero or empty.
	harmless string
}

const (
	noIPv6     = "Slipway makes IPv4 clusters only; remove it"
	noOutposts = "Slipway does not run on Outposts; remove it"
	noZones    = "Slipway makes no subnets in Local Zones; make them yourself and list them under vpc.subnets"
	noTuning   = "Slipway leaves the control plane's components as EKS sets them; remove it"
	noASG      = "remove it, and set it on the Auto Scaling group yourself"
	noTemplate = "remove it, or use a managed group with a launchTemplate of your own"
	noCatalog  = "it only narrows a search of the catalog; remove it"
	noStatus   = "it is eksctl's output; remove it"
)

// lackingFields is keyed by the name of the Go type that would hold the field.
var lackingFields = map[string][]lack{
	"Cluster": {
		{name: "capabilities", cure: "Slipway does not manage EKS Capabilities; remove it"},
		{name: "gitops", cure: "Slipway does not install GitOps tools; run flux bootstrap once the cluster is ready"},
		{name: "iamIdentityMappings", cure: "Slipway does not edit the aws-auth ConfigMap; use accessConfig.accessEntries"},
		{name: "karpenter", cure: "Slipway does not install Karpenter; install its Helm chart once the cluster is ready"},
		{name: "kubeAPIServerConfig", cure: noTuning},
		{name: "kubeControllerManagerConfig", cure: noTuning},
		{name: "kubeSchedulerConfig", cure: noTuning},
		{name: "localZones", cure: noZones},
		{name: "outpost", cure: noOutposts},
		{name: "privateCluster", cure: "Slipway makes no VPC endpoints; use an existing VPC that has them, with vpc.clusterEndpoints"},
		{name: "remoteNetworkConfig", cure: "Slipway does not manage hybrid nodes; remove it"},
	},
	"Metadata": {
		{name: "forceUpdateVersion", cure: "use slipway.upgrade.ignoreInsights"},
		{name: "rollbackConfig", cure: "Slipway does not roll a version back; remove it"},
	},
	"VPC": {
		{name: "autoAllocateIPv6", cure: noIPv6},
		{name: "controlPlaneEgressMode", cure: "the control plane keeps EKS's own way out; remove it", harmless: "AWS_MANAGED"},
		{name: "extraCIDRs", cure: "put the rules in a group of your own and list it in vpc.controlPlaneSecurityGroupIDs"},
		{name: "extraIPv6CIDRs", cure: noIPv6},
		{name: "hostnameType", cure: "use an existing VPC whose subnets have that setting", harmless: "ip-name"},
		{name: "ipv6Cidr", cure: noIPv6},
		{name: "ipv6Pool", cure: noIPv6},
		{name: "manageSharedNodeSecurityGroupRules", cure: "Slipway always manages the shared group's rules; remove it", harmless: "true"},
		{name: "securityGroup", cure: "list the group in vpc.controlPlaneSecurityGroupIDs"},
		{name: "sharedNodeSecurityGroup", cure: "list the group in each node group's securityGroups.attachIDs"},
	},
	"KubernetesNetworkConfig": {
		{name: "ipFamily", cure: noIPv6, harmless: "IPv4"},
		{name: "serviceIPv6CIDR", cure: noIPv6},
	},
	"NodeGroup": {
		{name: "additionalVolumes", cure: noTemplate},
		{name: "asgMetricsCollection", cure: noASG},
		{name: "asgSuspendProcesses", cure: noASG},
		{name: "clusterDNS", cure: "use kubeletExtraConfig.clusterDNS"},
		{name: "containerRuntime", cure: "nodes run containerd; remove it", harmless: "containerd"},
		{name: "cpuCredits", cure: noTemplate},
		{name: "efaEnabled", cure: noTemplate},
		{name: "enableDetailedMonitoring", cure: noTemplate},
		{name: "enclaveEnabled", cure: noTemplate},
		{name: "instanceMarketOptions", cure: "Slipway does not use Capacity Blocks; remove it"},
		{name: "instanceSelector", cure: "name the types in instanceTypes or instancesDistribution.instanceTypes"},
		{name: "localZones", cure: noZones},
		{name: "maxInstanceLifetime", cure: noASG},
		{name: "outpostARN", cure: noOutposts},
		{name: "placement", cure: noTemplate},
	},
	"SSH": {
		{name: "enableSsm", cure: "the SSM agent is part of the AMI and cannot be turned off; remove it", harmless: "true"},
	},
	"ServiceAccount": {
		{name: "status", cure: noStatus},
		{name: "subjectPattern", cure: "make the role yourself and name it in attachRoleARN"},
	},
	"PodIdentityAssociation": {
		{name: "permissionPolicyName", cure: "Slipway names the inline policy itself; remove it"},
		{name: "policy", cure: "Slipway sets no session policy; narrow the role's own instead"},
	},
	"Addon": {
		{name: "namespaceConfig", cure: "add-ons go into their usual namespaces; remove it"},
		{name: "owners", cure: noCatalog},
		{name: "publishers", cure: noCatalog},
		{name: "types", cure: noCatalog},
	},
	"FargateProfile": {
		{name: "status", cure: noStatus},
	},
}

// lackingValue is the cure for a value that eksctl accepts and Slipway does not, or empty.
func lackingValue(field, value string) string {
	switch value = strings.ToLower(value); {
	case field == "authenticationMode" && value == "config_map":
		return "Slipway admits nodes and people through access entries; use API_AND_CONFIG_MAP"
	case field != "amiFamily":
		return ""
	case value == "amazonlinux2":
		return "EKS has published no Amazon Linux 2 images since Kubernetes 1.32; use AmazonLinux2023"
	case strings.HasPrefix(value, "windows"):
		return "Slipway does not run Windows nodes; use AmazonLinux2023 or Bottlerocket"
	case strings.HasPrefix(value, "ubuntu"), value == "bottlerocketfips":
		return "use AmazonLinux2023 or Bottlerocket"
	}
	return ""
}

// asksNothing is true when leaving the field out would mean the same.
func asksNothing(n *node, harmless string) bool {
	switch {
	case n.blank():
		return true
	case n.kind == listNode:
		return len(n.items) == 0
	case n.kind == mapNode:
		return !slices.ContainsFunc(n.entries, func(e entry) bool { return !asksNothing(e.value, "") })
	}
	if value, ok := boolean(n.text); ok {
		return value == (harmless == "true")
	}
	return n.text == "0" || strings.EqualFold(n.text, harmless)
}
