package ec2sim

import (
	"maps"
	"net/netip"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// VPC is a view of a VPC, or the recipe for seeding one.
type VPC struct {
	ID, CIDR                 string
	DNSSupport, DNSHostnames bool
	DefaultGroupID           string
	Tags                     map[string]string
}

type vpc struct {
	resource
	cidr                     netip.Prefix
	dnsSupport, dnsHostnames bool
	mainTable                *routeTable
	defaultGroup             *group
	gateway                  *gateway
}

// VPC looks up a VPC by ID.
func (s *Service) VPC(id string) (VPC, bool) {
	v, ok := get[*vpc](s, id)
	if !ok {
		return VPC{}, false
	}
	return VPC{v.id, v.cidr.String(), v.dnsSupport, v.dnsHostnames, v.defaultGroup.id, maps.Clone(v.tags)}, true
}

// parseCIDR clears the host bits, as EC2 does.
func parseCIDR(text string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(text)
	if err != nil || !p.Addr().Is4() {
		return p, invalidValue("Value (%s) for parameter cidrBlock is invalid. This is not a valid CIDR block.", text)
	}
	return p.Masked(), nil
}

func covers(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())
}

func (s *Service) newVPC(c *service.Caller, spec VPC) (*vpc, error) {
	cidr, err := parseCIDR(spec.CIDR)
	if err != nil {
		return nil, err
	}
	if cidr.Bits() < 16 || cidr.Bits() > 28 {
		return nil, service.Errorf("InvalidVpc.Range", "The CIDR '%s' is invalid.", spec.CIDR)
	}
	v := &vpc{resource: resource{id: spec.ID}, cidr: cidr, dnsSupport: spec.DNSSupport, dnsHostnames: spec.DNSHostnames}
	s.add(c, vpcs, v, "", spec.Tags)

	main := s.newRouteTable(c, v, nil)
	main.builtIn = true
	s.associate(main, nil)

	v.defaultGroup = s.addGroup(c, v, Group{Name: "default", Description: "default VPC security group"})
	v.defaultGroup.builtIn = true
	s.openToItself(c, v.defaultGroup)
	return v, nil
}
