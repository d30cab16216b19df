package main

import "fmt"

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

func deletePath(waits []wait) float64 {
	return total(waits, "eks.DeleteNodegroup") + max(total(waits, "eks.DeleteCluster"), total(waits, "ec2.DeleteNatGateway"))
}

func (b *bench) path() error {
	lives, err := b.wholeLives()
	if err != nil {
		return err
	}
	for i, each := range []struct {
		name   string
		path   func([]wait) float64
		target float64
	}{{"Create", createPath, 1.03}, {"Three-minor upgrade", upgradePath, 1.03}, {"Delete", deletePath, 1.08}} {
		took := sampleOf(lives, func(l life) float64 { return l[i].seconds() })
		ratio := sampleOf(lives, func(l life) float64 { return l[i].seconds() / each.path(l[i].waits) })
		b.add(each.name+", over the critical path", fmt.Sprintf("≤ %.2f", each.target), ratio.mean() <= each.target,
			"mean %.3f (%.0f s), worst %.3f", ratio.mean(), took.mean(), ratio.max())
		first := lives[0][i]
		b.detail("%s with seed 1 took %.1f s and %d transitions", each.name, first.seconds(), first.transitions())
		for _, w := range first.waits {
			b.detail("  %7.1f to %7.1f, seen at %7.1f  %s %s", (w.Started - first.began).Seconds(), (w.Ended - first.began).Seconds(),
				(w.confirmed - first.began).Seconds(), w.Operation, w.ID)
		}
	}
	n := sampleOf(lives, func(l life) float64 { return float64(l[0].transitions()) })
	b.add("State transitions to create examples/basic.yaml", "≤ 400", n.max() <= 400,
		"mean %.0f (%.2f cents), most %.0f", n.mean(), 100*transitionPrice*n.mean(), n.max())
	return nil
}
