package spec

import "fmt"

// Transition is what going from one spec to the next involves.
type Transition struct {
	// Faults are the changes that AWS cannot make in place. With any, the new spec must not be stored.
	Faults Faults
	// Removed names the groups of either kind that go.
	Removed []string
	// Replaced names the managed groups whose [NodeGroup.Identity] changes.
	Replaced []string
	// FirstTTL is true when a cluster that would have stayed for ever will now expire.
	FirstTTL bool
}

// Compare judges next against the last accepted spec. It cannot know what Slipway or EKS chose where old says
// nothing; a caller who knows the version, zones or service range should fill them into old first.
func Compare(old, next *Cluster) Transition {
	t := Transition{FirstTTL: old.Slipway.TTL.Duration == 0 && next.Slipway.TTL.Duration > 0}
	t.fixed("metadata.name", old.Metadata.Name, next.Metadata.Name)
	t.fixed("metadata.region", old.Metadata.Region, next.Metadata.Region)
	t.fixed("iam.serviceRoleARN", old.IAM.ServiceRoleARN, next.IAM.ServiceRoleARN)
	if to := next.KubernetesNetworkConfig.ServiceIPv4CIDR; to != "" {
		t.fixed("kubernetesNetworkConfig.serviceIPv4CIDR", old.KubernetesNetworkConfig.ServiceIPv4CIDR, to)
	}
	if from := old.SecretsEncryption.KeyARN; from != "" {
		t.fixed("secretsEncryption.keyARN", from, next.SecretsEncryption.KeyARN)
	}
	if len(old.AutoModeConfig.NodePools) > 0 && len(next.AutoModeConfig.NodePools) > 0 {
		t.fixed("autoModeConfig.nodeRoleARN", old.AutoModeConfig.NodeRoleARN, next.AutoModeConfig.NodeRoleARN)
	}
	if from, to := old.Metadata.Version, next.Metadata.Version; to != 0 && to < from {
		t.refuse("metadata.version", "%s is below %s, the version last accepted, and EKS's own seven-day rollback is not supported yet; keep %s or later", to, from, from)
	}
	if old.AccessConfig.AuthenticationMode == AuthAPI && next.AccessConfig.AuthenticationMode != AuthAPI {
		t.refuse("accessConfig.authenticationMode", "EKS cannot go back from API to %s; set it to API", next.AccessConfig.AuthenticationMode)
	}
	t.compareVPC(old, next)
	t.compareGroups(old, next)
	return t
}

func (t *Transition) refuse(field, format string, args ...any) {
	t.Faults = append(t.Faults, Fault{Field: field, Message: fmt.Sprintf(format, args...)})
}

const newCluster = "or make a new cluster under another name"

func (t *Transition) fixed(field, from, to string) {
	switch from {
	case to:
	case "":
		t.refuse(field, "cannot be set on a cluster that was made without it; remove it, "+newCluster)
	default:
		t.refuse(field, "cannot be changed or removed once the cluster exists; set it back to %s, "+newCluster, from)
	}
}

func (t *Transition) compareVPC(old, next *Cluster) {
	from, to := &old.VPC, &next.VPC
	switch {
	case from.Existing() != to.Existing():
		t.refuse("vpc", "a cluster cannot move between a VPC that Slipway made and an existing one; undo the change, "+newCluster)
	case !from.Existing():
		t.fixed("vpc.cidr", from.CIDR, to.CIDR)
		if len(old.AvailabilityZones) > 0 && len(next.AvailabilityZones) > 0 {
			t.fixed("availabilityZones", compact(old.AvailabilityZones), compact(next.AvailabilityZones))
		}
	case from.ID != "" && to.ID != "":
		t.fixed("vpc.id", from.ID, to.ID)
	case !shareSubnet(from.Subnets, to.Subnets):
		t.refuse("vpc.subnets", "a cluster cannot change its VPC, and nothing shows that these subnets are in the same one; "+
			"first apply the old subnets with their IDs and vpc.id, "+newCluster)
	}
}

func shareSubnet(a, b Subnets) bool {
	ids := set{}
	for _, private := range []bool{false, true} {
		for _, s := range a.Side(private) {
			ids[s.ID] = s.ID != ""
		}
	}
	known := func(_ string, s Subnet) bool { return ids[s.ID] }
	return anySubnet(b.Public, known) || anySubnet(b.Private, known)
}

func (t *Transition) compareGroups(old, next *Cluster) {
	for _, from := range old.Groups() {
		to := next.Group(from.Name)
		switch {
		case to == nil:
			t.Removed = append(t.Removed, from.Name)
		case from.Managed != to.Managed:
			field := "nodeGroups"
			if to.Managed {
				field = "managedNodeGroups"
			}
			t.refuse(field, "%s cannot switch between managed and self-managed; give the new group another name, and the old one is drained once it is ready", to.Name)
		case !from.Managed:
		case from.Identity() != to.Identity():
			t.Replaced = append(t.Replaced, from.Name)
		default:
			for _, key := range from.Subnets {
				before, keyed := old.VPC.Subnets.Side(from.PrivateNetworking)[key]
				if keyed && before != next.VPC.Subnets.Side(to.PrivateNetworking)[key] {
					t.refuse("vpc.subnets", "%s now describes another subnet, and EKS cannot move the group %s; give that subnet a new key", quote(key), from.Name)
				}
			}
		}
	}
}
