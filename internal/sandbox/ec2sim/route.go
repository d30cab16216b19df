package ec2sim

import (
	"net/netip"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// route has one of the two targets.
type route struct {
	destination netip.Prefix
	gateway     *gateway
	nat         *natGateway
}

// blackhole is true once the target has gone; EC2 leaves the route in place.
func (r route) blackhole(v *vpc) bool {
	if r.nat != nil {
		return r.nat.state != types.NatGatewayStateAvailable && r.nat.state != types.NatGatewayStatePending
	}
	return r.gateway.vpc != v
}
