package ec2sim

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
	"github.com/slipway-eks/slipway/internal/sandbox/sim"
)

type natGateway struct {
	resource
	subnet *subnet
	// address is nil for a private gateway.
	address *address
	eni     *networkInterface
	state   types.NatGatewayState
	timer   *sim.Timer

	created, deleted            time.Time
	failureCode, failureMessage string
}

// FailNATGateways makes the next n gateways end in "failed" with a code, such
// as "InternalError".
func (s *Service) FailNATGateways(n int, code string) {
	for range n {
		s.natFailures = append(s.natFailures, code)
	}
}

// newNAT makes a pending gateway. EC2 accepts one that cannot work, and only
// later says why it failed.
func (s *Service) newNAT(c *service.Caller, n *subnet, a *address, tags map[string]string) *natGateway {
	g := &natGateway{subnet: n, address: a, state: types.NatGatewayStatePending, created: s.account.Now()}
	s.add(c, natGateways, g, n.vpcID, tags)

	var err error
	g.eni, err = s.newServiceInterface(c, n, nil, ServiceInterface{
		Description: "Interface for NAT Gateway " + g.id, Requester: "amazon-aws", Type: "nat_gateway",
	})
	switch {
	case err != nil:
		g.failureCode, g.failureMessage = "InsufficientFreeAddressesInSubnet", "Subnet has insufficient free addresses to create this NAT gateway"
	case a == nil:
	case n.vpc.gateway == nil:
		g.failureCode, g.failureMessage = "Gateway.NotAttached", "Network "+n.vpcID+" has no Internet gateway attached"
	case a.holder != nil:
		g.failureCode, g.failureMessage = "Resource.AlreadyAssociated", "Elastic IP address "+a.id+" is already associated"
	default:
		a.holder, a.associationID = g.eni, s.account.NewID("eipassoc")
		g.eni.address, g.eni.publicIP = a, a.ip
	}
	return g
}
