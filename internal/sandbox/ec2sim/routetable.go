package ec2sim

import (
	"slices"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// associationIndex finds a table by the ID of one of its associations.
const associationIndex = "association.route-table-association-id"

type routeTable struct {
	resource
	vpc *vpc
	// routes leaves out the local one.
	routes       []route
	associations []*association
}

type association struct {
	id    string
	table *routeTable
	// subnet is nil in the association that makes a table the main one.
	subnet *subnet
}

func (s *Service) newRouteTable(c *service.Caller, v *vpc, tags map[string]string) *routeTable {
	t := &routeTable{vpc: v}
	s.add(c, routeTables, t, v.id, tags)
	return t
}

func (s *Service) associate(t *routeTable, n *subnet) *association {
	a := &association{id: s.account.NewID("rtbassoc"), table: t, subnet: n}
	t.associations = append(t.associations, a)
	s.link(t, associationIndex, a.id)
	if n == nil {
		t.vpc.mainTable = t
	} else {
		n.association = a
		s.link(t, "association.subnet-id", n.id)
		s.networkChanged(t.vpcID)
	}
	return a
}

func (s *Service) disassociate(a *association) {
	t := a.table
	t.associations = slices.DeleteFunc(t.associations, func(other *association) bool { return other == a })
	s.unlink(t, associationIndex, a.id)
	if a.subnet != nil {
		a.subnet.association = nil
		s.unlink(t, "association.subnet-id", a.subnet.id)
	}
}
