package ec2sim

import (
	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// The filters that find groups by the groups that their rules name.
const (
	ingressPeer = "ip-permission.group-id"
	egressPeer  = "egress.ip-permission.group-id"
)

type rule struct {
	resource
	permission
	group       *group
	description string
}

func (p permission) peerFilter() string {
	if p.egress {
		return egressPeer
	}
	return ingressPeer
}

func (s *Service) addRule(c *service.Caller, g *group, r *rule, tags map[string]string) {
	r.group = g
	g.rules = append(g.rules, r)
	s.add(c, rules, r, "", tags)
	s.link(r, "group-id", g.id)
	if r.peer != "" {
		s.link(g, r.peerFilter(), r.peer)
	}
}
