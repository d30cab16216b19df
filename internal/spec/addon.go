package spec

import "slices"

// Add-ons that Slipway treats specially.
const (
	VPCCNI           = "vpc-cni"
	KubeProxy        = "kube-proxy"
	CoreDNS          = "coredns"
	MetricsServer    = "metrics-server"
	PodIdentityAgent = "eks-pod-identity-agent"
	EBSCSIDriver     = "aws-ebs-csi-driver"
	EFSCSIDriver     = "aws-efs-csi-driver"
)

// Addon is an EKS add-on. [Cluster.AddonRole] says which of its identity fields counts.
type Addon struct {
	Name string `json:"name" spec:"required" is:"word"`
	// Version is empty for EKS's default, "latest", or a part of a version's name.
	Version string `json:"version,omitempty" is:"word"`
	// ConfigurationValues is YAML as the file wrote it, or compact JSON.
	ConfigurationValues string `json:"configurationValues,omitempty"`
	// ResolveConflicts is empty when it is not to be sent.
	ResolveConflicts string            `json:"resolveConflicts,omitempty" enum:"NONE|OVERWRITE|PRESERVE"`
	Tags             map[string]string `json:"tags,omitempty" is:"tags"`

	PodIdentityAssociations           []PodIdentityAssociation `json:"podIdentityAssociations,omitempty"`
	UseDefaultPodIdentityAssociations bool                     `json:"useDefaultPodIdentityAssociations,omitempty"`

	// ServiceAccountRoleARN is the user's role for IRSA. It excludes every field below it.
	ServiceAccountRoleARN string            `json:"serviceAccountRoleARN,omitempty" is:"role"`
	AttachPolicyARNs      []string          `json:"attachPolicyARNs,omitempty" is:"policy"`
	AttachPolicy          Object            `json:"attachPolicy,omitempty" is:"document"`
	WellKnownPolicies     WellKnownPolicies `json:"wellKnownPolicies,omitzero"`
	PermissionsBoundary   string            `json:"permissionsBoundary,omitempty" is:"policy"`
}

// AddonsConfig is already reflected in Cluster.Addons and [Cluster.AddonRole].
type AddonsConfig struct {
	AutoApplyPodIdentityAssociations bool `json:"autoApplyPodIdentityAssociations,omitempty"`
	DisableDefaultAddons             bool `json:"disableDefaultAddons,omitempty"`
}

// AddonRole is where an add-on's AWS permissions come from.
type AddonRole int

const (
	// NoRole leaves the add-on with the node's permissions.
	NoRole AddonRole = iota
	// ListedPodIdentity is the add-on's own PodIdentityAssociations.
	ListedPodIdentity
	// RecommendedPodIdentity is what DescribeAddonConfiguration recommends, which may be nothing.
	RecommendedPodIdentity
	// GivenIRSA is the add-on's ServiceAccountRoleARN.
	GivenIRSA
	// MadeIRSA is a role that Slipway makes, with the add-on's policies or, if it lists none, the usual ones.
	MadeIRSA
)

// AddonRole follows eksctl's order of precedence. IRSA needs an OIDC provider.
func (c *Cluster) AddonRole(a *Addon) AddonRole {
	switch {
	case len(a.PodIdentityAssociations) > 0:
		return ListedPodIdentity
	case c.IAM.WithOIDC && a.ServiceAccountRoleARN != "":
		return GivenIRSA
	case c.IAM.WithOIDC && a.HasPolicies():
		return MadeIRSA
	case a.UseDefaultPodIdentityAssociations || c.AddonsConfig.AutoApplyPodIdentityAssociations:
		return RecommendedPodIdentity
	case c.IAM.WithOIDC && slices.Contains([]string{VPCCNI, EBSCSIDriver, EFSCSIDriver}, a.Name):
		return MadeIRSA
	}
	return NoRole
}

// HasPolicies is true when the file says what the add-on's IRSA role may do.
func (a *Addon) HasPolicies() bool {
	return len(a.AttachPolicyARNs) > 0 || len(a.AttachPolicy) > 0 || a.WellKnownPolicies != WellKnownPolicies{}
}

// Addon is nil when the cluster has none of that name.
func (c *Cluster) Addon(name string) *Addon {
	if i := slices.IndexFunc(c.Addons, func(a Addon) bool { return a.Name == name }); i >= 0 {
		return &c.Addons[i]
	}
	return nil
}

// CNIOnNode is true when node roles must carry the CNI's policy, because vpc-cni has no role of its own.
func (c *Cluster) CNIOnNode() bool {
	cni := c.Addon(VPCCNI)
	return cni == nil || c.AddonRole(cni) == NoRole
}
