package ec2sim

type gateway struct {
	resource
	vpc *vpc
}

func (s *Service) attachGateway(g *gateway, v *vpc) {
	g.vpc, v.gateway = v, g
	s.link(g, "attachment.vpc-id", v.id)
	s.networkChanged(v.id)
}
