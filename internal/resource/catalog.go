package resource

import "slices"

// Catalog lists every kind in an order in which they can be made. Backwards,
// it is the order in which they can be deleted.
func Catalog() []*Kind {
	return slices.Concat(IdentityKinds(), NetworkKinds(), NATKinds(), []*Kind{ControlPlanes()}, AttachmentKinds(), NodeKinds())
}

// IdentityKinds need nothing else, and the control plane needs them.
func IdentityKinds() []*Kind {
	return []*Kind{LogGroups(), OIDCProviders(), Roles(), InstanceProfiles(), KeyPairs(), LaunchTemplates()}
}

// NetworkKinds can go only once everything inside the VPC has.
func NetworkKinds() []*Kind {
	return []*Kind{VPCs(), InternetGateways(), Subnets(), RouteTables(), SecurityGroups()}
}

// NATKinds cost money and can go as soon as the nodes have.
func NATKinds() []*Kind { return []*Kind{Addresses(), NATGateways()} }

// AttachmentKinds go with the control plane by themselves.
func AttachmentKinds() []*Kind {
	return []*Kind{AccessEntries(), Addons(), PodIdentities(), IdentityProviders()}
}

// NodeKinds must be gone before the control plane can go.
func NodeKinds() []*Kind { return []*Kind{FargateProfiles(), Nodegroups(), AutoScalingGroups()} }

// Backwards puts kinds in the order of deletion.
func Backwards(kinds []*Kind) []*Kind {
	slices.Reverse(kinds)
	return kinds
}

// KindNamed returns nil for a name that is not in the catalog.
func KindNamed(name string) *Kind {
	for _, k := range Catalog() {
		if k.Name == name {
			return k
		}
	}
	return nil
}
