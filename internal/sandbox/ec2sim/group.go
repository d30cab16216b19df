package ec2sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// Group is a view of a security group, or the recipe for making one.
type Group struct {
	ID, Name, VPCID, Description string
	Tags                         map[string]string
}

type group struct {
	resource
	vpc               *vpc
	name, description string
	rules             []*rule
}

// Group looks up a security group by ID.
func (s *Service) Group(id string) (Group, bool) {
	g, ok := get[*group](s, id)
	if !ok {
		return Group{}, false
	}
	return Group{g.id, g.name, g.vpcID, g.description, maps.Clone(g.tags)}, true
}

// CreateServiceGroup makes a group that is open to itself, as EKS does.
func (s *Service) CreateServiceGroup(spec Group) (string, error) {
	id, err := s.SeedGroup(spec)
	if g, ok := get[*group](s, id); ok {
		s.openToItself(nil, g)
	}
	return id, err
}

// DeleteGroupIfUnused reports whether the group is gone afterwards.
func (s *Service) DeleteGroupIfUnused(id string) bool {
	g, ok := get[*group](s, id)
	if ok && !s.groupInUse(g) {
		s.removeGroup(g)
	}
	return !ok || g.dead
}

func (s *Service) newGroup(c *service.Caller, v *vpc, spec Group) (*group, error) {
	for _, other := range s.linked(groups, "vpc-id", v.id) {
		if strings.EqualFold(other.(*group).name, spec.Name) {
			return nil, service.Errorf("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", spec.Name, v.id)
		}
	}
	return s.addGroup(c, v, spec), nil
}

// addGroup gives a new group its rule that lets everything out.
func (s *Service) addGroup(c *service.Caller, v *vpc, spec Group) *group {
	g := &group{resource: resource{id: spec.ID}, vpc: v, name: spec.Name, description: spec.Description}
	s.add(c, groups, g, v.id, spec.Tags)
	s.link(g, "group-name", g.name)
	s.addRule(c, g, &rule{permission: permission{egress: true, ports: allTraffic, cidr: anywhere}}, nil)
	return g
}

func (s *Service) openToItself(c *service.Caller, g *group) {
	s.addRule(c, g, &rule{permission: permission{ports: allTraffic, peer: g.id}}, nil)
}

func (s *Service) groupInUse(g *group) bool {
	isOther := func(e entity) bool { return e != entity(g) }
	return len(s.linked(interfaces, "group-id", g.id)) > 0 ||
		slices.ContainsFunc(s.linked(groups, ingressPeer, g.id), isOther) ||
		slices.ContainsFunc(s.linked(groups, egressPeer, g.id), isOther)
}

func (s *Service) removeGroup(g *group) {
	for _, r := range g.rules {
		s.remove(r)
	}
	s.remove(g)
}

// groupsIn finds the groups for an interface in a VPC, or in any if that is
// nil. No IDs means the VPC's default group.
func (s *Service) groupsIn(c *service.Caller, v *vpc, ids []string) ([]*group, error) {
	var found []*group
	for _, id := range ids {
		g, err := find[*group](s, c, groups, id)
		if err != nil {
			return nil, err
		}
		if v == nil {
			v = g.vpc
		}
		if g.vpc != v {
			return nil, differentNetworks("Security group "+id, "the subnet")
		}
		if !slices.Contains(found, g) {
			found = append(found, g)
		}
	}
	if len(found) > 5 {
		return nil, service.Errorf("SecurityGroupsPerInterfaceLimitExceeded", "The maximum number of security groups per interface has been reached.")
	}
	if len(found) == 0 && v != nil {
		found = append(found, v.defaultGroup)
	}
	return found, nil
}
