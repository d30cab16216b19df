package ec2sim

import (
	"maps"
	"net/netip"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// Subnet is a view of a subnet, or the recipe for seeding one.
type Subnet struct {
	ID, VPCID, Zone, ZoneID, CIDR string
	MapPublicIP                   bool
	FreeAddresses                 int
	Tags                          map[string]string
}

type subnet struct {
	resource
	vpc         *vpc
	zone        Zone
	cidr        netip.Prefix
	mapPublicIP bool
	// association is nil while the subnet follows the main route table.
	association *association
	leased      map[netip.Addr]bool
	lastLeased  netip.Addr
}

// Subnet looks up a subnet by ID.
func (s *Service) Subnet(id string) (Subnet, bool) {
	n, ok := get[*subnet](s, id)
	if !ok {
		return Subnet{}, false
	}
	return Subnet{n.id, n.vpcID, n.zone.Name, n.zone.ID, n.cidr.String(), n.mapPublicIP, n.free(), maps.Clone(n.tags)}, true
}

func (s *Service) newSubnet(c *service.Caller, v *vpc, spec Subnet) (*subnet, error) {
	cidr, err := parseCIDR(spec.CIDR)
	if err != nil {
		return nil, err
	}
	if cidr.Bits() > 28 || !covers(v.cidr, cidr) {
		return nil, service.Errorf("InvalidSubnet.Range", "The CIDR '%s' is invalid.", spec.CIDR)
	}
	zone, err := s.zone(spec.Zone, spec.ZoneID)
	if err != nil {
		return nil, err
	}
	for _, other := range s.linked(subnets, "vpc-id", v.id) {
		if other.(*subnet).cidr.Overlaps(cidr) {
			return nil, service.Errorf("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", spec.CIDR)
		}
	}
	n := &subnet{
		resource: resource{id: spec.ID}, vpc: v, zone: zone, cidr: cidr, mapPublicIP: spec.MapPublicIP,
		leased: map[netip.Addr]bool{}, lastLeased: cidr.Addr(),
	}
	s.add(c, subnets, n, v.id, spec.Tags)
	return n, nil
}

// free allows for the first four addresses and the last, which AWS keeps.
func (n *subnet) free() int { return 1<<(32-n.cidr.Bits()) - 5 - len(n.leased) }

func (n *subnet) usable(a netip.Addr) bool {
	return n.cidr.Contains(a.Prev().Prev().Prev().Prev()) && n.cidr.Contains(a.Next())
}

func (n *subnet) checkRoom(wanted int) error {
	if n.free() < wanted {
		return service.Errorf("InsufficientFreeAddressesInSubnet", "There are not enough free addresses in subnet '%s' to satisfy the request.", n.id)
	}
	return nil
}

// lease takes the wanted address, or else goes round the range, so that a new
// node does not get the name of one that has just left.
func (n *subnet) lease(wanted string) (netip.Addr, error) {
	if err := n.checkRoom(1); err != nil {
		return netip.Addr{}, err
	}
	a := n.lastLeased
	if wanted != "" {
		var err error
		if a, err = netip.ParseAddr(wanted); err != nil || !n.usable(a) {
			return a, invalidValue("Address %s does not fall within the subnet's address range", wanted)
		}
		if n.leased[a] {
			return a, service.Errorf("InvalidIPAddress.InUse", "The specified address is already in use.")
		}
	} else {
		for ok := false; !ok; ok = n.usable(a) && !n.leased[a] {
			if a = a.Next(); !n.cidr.Contains(a) {
				a = n.cidr.Addr()
			}
		}
		n.lastLeased = a
	}
	n.leased[a] = true
	return a, nil
}
