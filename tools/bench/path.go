package main

import (
	"fmt"
	"slices"
)

// iamSeconds is how long the cluster's new role takes to reach EKS.
const iamSeconds = 10

// transitionPrice is in dollars.
const transitionPrice = 0.025 / 1000

func total(waits []wait, operations ...string) (seconds float64) {
	for _, name := range operations {
		for _, w := range of(waits, name) {
			seconds += w.length()
		}
	}
	return seconds
}

func createPath(waits []wait) float64 {
	return iamSeconds + total(waits, "eks.CreateCluster", "eks.CreateNodegroup", "eks.CreateAddon")
}

// upgradePath has for each minor the control plane, the nodes and the slowest add-on.
func upgradePath(waits []wait) float64 {
	seconds, slowest := total(waits, "eks.UpdateClusterVersion", "eks.UpdateNodegroupVersion"), 0.0
	for _, w := range waits {
		switch w.Operation {
		case "eks.UpdateClusterVersion":
			seconds, slowest = seconds+slowest, 0
		case "eks.UpdateAddon":
			slowest = max(slowest, w.length())
		}
	}
	return seconds + slowest
}

// deletePath does not excuse the time for which a disruption budget holds a
// group's deletion beyond the 180 s that AWS needs.
func deletePath(waits []wait) float64 {
	return min(total(waits, "eks.DeleteNodegroup"), 180*(1+jitter)) + max(total(waits, "eks.DeleteCluster"), total(waits, "ec2.DeleteNatGateway"))
}

func (b *bench) path() error {
	lives, err := b.wholeLives()
	if err != nil {
		return err
	}
	var creates, upgrades, deletes []phase
	for _, l := range lives {
		creates, upgrades, deletes = append(creates, l[0]), slices.Concat(upgrades, l[1:len(l)-1]), append(deletes, l[len(l)-1])
	}
	for _, each := range []struct {
		name   string
		phases []phase
		path   func([]wait) float64
		target float64
	}{
		{"Create, over the critical path", creates, createPath, 1.03},
		{fmt.Sprintf("Three-minor upgrade, over the critical path (%d seeds)", len(upgrades)), upgrades, upgradePath, 1.03},
		{"Delete, over the critical path", deletes, deletePath, 1.08},
	} {
		took := sampleOf(each.phases, phase.seconds)
		ratio := sampleOf(each.phases, func(p phase) float64 { return p.seconds() / each.path(p.waits) })
		b.add(each.name, fmt.Sprintf("mean ≤ %.2f", each.target), ratio.mean() <= each.target,
			"mean %.3f (%.0f s), worst %.3f", ratio.mean(), took.mean(), ratio.max())
		first := each.phases[0]
		b.detail("%s: seed 1 took %.1f s and %d transitions", each.name, first.seconds(), first.transitions())
		for _, w := range first.waits {
			b.detail("  %7.1f to %7.1f, seen at %7.1f  %s %s", (w.Started - first.began).Seconds(), (w.Ended - first.began).Seconds(),
				(w.confirmed - first.began).Seconds(), w.Operation, w.ID)
		}
	}
	n := sampleOf(creates, func(p phase) float64 { return float64(p.transitions()) })
	b.add("State transitions to create examples/basic.yaml", "≤ 400", n.max() <= 400,
		"mean %.0f (%.2f cents), most %.0f", n.mean(), 100*transitionPrice*n.mean(), n.max())
	return nil
}
