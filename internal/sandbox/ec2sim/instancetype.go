package ec2sim

import (
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// InstanceType is what a type's name says about its hardware.
type InstanceType struct {
	Name, Architecture string
	// GPU is the manufacturer, or empty.
	GPU    string
	Neuron bool
}

// typeNames are those that the SDK knows, sorted.
var typeNames = sync.OnceValue(func() []types.InstanceType {
	return slices.Sorted(slices.Values(types.InstanceType("").Values()))
})

// LookupInstanceType reports false for a family or size that EC2 lacks.
func LookupInstanceType(name string) (InstanceType, bool) {
	if _, known := slices.BinarySearch(typeNames(), types.InstanceType(name)); !known {
		return InstanceType{}, false
	}
	// A family is a series, a generation and options: "c", "7", "gn".
	family, _, _ := strings.Cut(name, ".")
	series := family[:strings.IndexAny(family, "0123456789-")]
	options := strings.TrimLeft(family[len(series):], "0123456789")

	t := InstanceType{Name: name, Architecture: "x86_64", Neuron: series == "inf" || series == "trn"}
	switch {
	case family == "mac1":
		t.Architecture = "x86_64_mac"
	case series == "mac":
		t.Architecture = "arm64_mac"
	case strings.HasPrefix(options, "g"), family == "a1", family == "p6e-gb200":
		t.Architecture = "arm64"
	}
	switch {
	case family == "g4ad":
		t.GPU = "AMD"
	case family == "dl1":
		t.GPU = "Habana"
	case series == "p", series == "g", series == "gr", series == "cg":
		t.GPU = "NVIDIA"
	}
	return t, true
}

type offering struct{ instanceType, zone string }

// WithdrawInstanceType stops a zone from offering a type.
func (s *Service) WithdrawInstanceType(instanceType, zone string) {
	s.withdrawn[offering{instanceType, zone}] = true
}

// Offered reports whether a type can be launched in the zone of that name.
func (s *Service) Offered(instanceType, zone string) bool {
	_, known := LookupInstanceType(instanceType)
	return known && !s.withdrawn[offering{instanceType, zone}] &&
		slices.ContainsFunc(s.zones, func(z Zone) bool { return z.Name == zone })
}
