package main

import (
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/slipway-eks/slipway/internal/sandbox"
)

// tries is how often a real-time figure is taken.
const tries = 11

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func liveMegabytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func (b *bench) sandbox() error {
	var wall, cpu sample
	defer debug.SetGCPercent(debug.SetGCPercent(100)) // as the CLI runs
	runtime.GC()
	for seed := range uint64(tries) {
		began, used := time.Now(), cpuTime()
		err := withRig(sandbox.Options{Seed: seed, Jitter: jitter, JournalSize: 50_000}, func(r *rig) {
			r.do(apply("basic", b.basic))
			r.do(remove("basic"))
		})
		if err != nil {
			return err
		}
		wall, cpu = append(wall, milliseconds(time.Since(began))), append(cpu, milliseconds(cpuTime()-used))
	}
	b.add("The sandbox: create and delete examples/basic.yaml (real time)", "≤ 100 ms", wall.median() <= 100,
		"median %.0f ms of %d, least %.0f ms; median CPU %.0f ms", wall.median(), tries, wall.min(), cpu.median())

	// Twenty days fill journals of this size, and outlast the sweeps' reports.
	empty := liveMegabytes()
	return withRig(sandbox.Options{JournalSize: 1000}, func(r *rig) {
		r.do(apply("basic", b.basic))
		r.Advance(20 * day)
		early := liveMegabytes() - empty
		r.Advance(20 * day)
		late := liveMegabytes() - empty
		b.add("The sandbox's memory while it idles with one cluster", "bounded: under a tenth more in 20 days", r.err == nil && late <= 1.1*early,
			"%.1f MB on day 20, %.1f MB on day 40", early, late)
	})
}
