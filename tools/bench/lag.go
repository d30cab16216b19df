package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-eks/slipway/internal/sandbox"
)

// otherCompute has the waits that examples/basic.yaml lacks.
const otherCompute = header + `
nodeGroups:
  - {name: own, instanceType: m6i.large, desiredCapacity: 2, privateNetworking: true}
fargateProfiles:
  - {name: jobs, selectors: [{namespace: jobs}]}
`

func (b *bench) lag() error {
	lives, err := b.wholeLives()
	if err != nil {
		return err
	}
	others, err := series(b.share(10), func(_ *rig, name string, _ int) []request {
		return []request{apply(name, otherCompute), apply(name, strings.Replace(otherCompute, "m6i", "m7i", 1)), remove(name)}
	})
	if err != nil {
		return err
	}
	waits := slices.Concat(allWaits(lives), allWaits(others))
	b.detailWaits(waits)

	b.addLag("From AWS finishing to the confirming read, where an event exists", 2, where(waits, wait.hasEvent))
	long := where(waits, wait.tenMinutes)
	reads := sampleOf(long, func(w wait) float64 { return float64(w.reads) })
	b.add("Status reads per ten-minute wait, once events are known to arrive", "mean ≤ 4", reads.mean() <= 4,
		"mean %.1f; %d of %d waits took more than 4, at most %.0f", reads.mean(), len(where(long, func(w wait) bool { return w.reads > 4 })), len(long), reads.max()).
		peers = baselines(long, func(p point) string { return fmt.Sprintf("%.1f", p.reads) })
	b.addLag("Lag where AWS has no event (NAT, managed groups, Fargate)", 5, where(waits, func(w wait) bool { return !w.hasEvent() }))

	b.points = append(b.points, measured("Slipway", long))
	for _, p := range peers {
		b.points = append(b.points, p.replay(long))
	}
	return nil
}

func (b *bench) addLag(measure string, target float64, waits []wait) {
	lag := sampleOf(waits, wait.lag)
	b.add(measure, fmt.Sprintf("mean ≤ %.0f s", target), lag.mean() <= target, "mean %.2f s, longest %.1f s, in %d waits", lag.mean(), lag.max(), len(lag)).
		peers = baselines(waits, func(p point) string { return fmt.Sprintf("%.1f s", p.lag) })
}

func (b *bench) detailWaits(waits []wait) {
	for _, name := range slices.Sorted(maps.Keys(slowOperations)) {
		if some := of(waits, name); len(some) > 0 {
			p := measured(name, some)
			b.detail("%-34s %5d waits, lag %6.2f s, longest %6.1f s, %5.1f reads", name, len(some), p.lag, sampleOf(some, wait.lag).max(), p.reads)
		}
	}
}

// losses take turns, so that a family earns the stack's trust back before its
// next loss. An event is known by the start of its detail-type.
var losses = []struct{ operation, event string }{
	{"eks.CreateCluster", "EKS Cluster Creation"},
	{"eks.CreateAddon", "EKS Addon Creation"},
	{"eks.DeleteCluster", "EKS Cluster Deletion"},
}

func (b *bench) loss() error {
	lives, err := series(b.share(4), func(r *rig, name string, number int) []request {
		r.Bus.Drop = func(e sandbox.Event) bool {
			return number > 0 && strings.HasPrefix(e.DetailType, losses[number%len(losses)].event)
		}
		return []request{apply(name, b.basic), remove(name)}
	})
	if err != nil {
		return err
	}
	var lost []wait
	for i := range lives {
		lost = append(lost, of(allWaits(lives[i:i+1]), losses[(1+i/stacks)%len(losses)].operation)...)
	}
	b.detailWaits(lost)
	lag := sampleOf(lost, wait.lag)
	b.add(fmt.Sprintf("Lag with one event lost (%d seeds)", b.share(4)), "≤ 300 s", lag.max() <= 300, "longest %.0f s, mean %.0f s", lag.max(), lag.mean())

	// These stacks first learn to trust events, and then have to unlearn it.
	lives, err = series(b.share(4)+stacks, func(r *rig, name string, number int) []request {
		r.Bus.Drop = func(e sandbox.Event) bool { return number > 0 && e.Source == "aws.eks" }
		return []request{apply(name, b.basic), remove(name)}
	})
	if err != nil {
		return err
	}
	silent := where(allWaits(lives[stacks:]), wait.hasEvent)
	b.detailWaits(silent)
	lag = sampleOf(silent, wait.lag)
	b.add(fmt.Sprintf("Lag where a family's events never arrive (%d seeds)", b.share(4)), "≤ 60 s", lag.max() <= 60, "longest %.0f s, mean %.0f s", lag.max(), lag.mean())
	b.silent = new(measured("Slipway, no events", where(silent, wait.tenMinutes)))
	return nil
}
