package ec2sim

import (
	"net/netip"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

type address struct {
	resource
	ip string
	// holder is nil while the address is not associated.
	holder        *networkInterface
	associationID string
}

// newPublicIP draws from 198.18.0.0/15, which is never routed on the internet.
func (s *Service) newPublicIP() string {
	s.publicAddresses++
	n := s.publicAddresses
	return netip.AddrFrom4([4]byte{198, 18 + byte(n>>16&1), byte(n >> 8), byte(n)}).String()
}

func (s *Service) newAddress(c *service.Caller, tags map[string]string) *address {
	a := &address{ip: s.newPublicIP()}
	s.add(c, addresses, a, "", tags)
	return a
}
