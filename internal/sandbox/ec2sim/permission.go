package ec2sim

import (
	"net/netip"
)

var (
	anywhere   = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	allTraffic = ports{"-1", -1, -1}
)

type ports struct {
	protocol string
	from, to int32
}

// permission is what makes a rule the same as another. It has one of cidr,
// peer and prefixList.
type permission struct {
	ports
	egress           bool
	cidr             netip.Prefix
	peer, prefixList string
}
