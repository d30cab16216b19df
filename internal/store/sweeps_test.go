package store_test

import (
	"fmt"

	"github.com/slipway-eks/slipway/internal/store"
)

func reportComesInParts(r *rig) {
	findings := make([]store.Finding, store.FindingsPerPart+1)
	findings[store.FindingsPerPart].Resource = "last"
	sweep := must(r.NewSweep(r.ctx, false))
	check(r.t, r.SaveSweep(r.ctx, sweep, findings))
	r.expect("parts", must(r.Sweep(r.ctx, sweep.ID)).Parts, 2)
	r.expect("the second part", must(r.Findings(r.ctx, sweep.ID, 1)), findings[store.FindingsPerPart:])
	_, err := r.Sweep(r.ctx, store.LatestSweep)
	r.fails("the latest, while the first runs", err, store.ErrNotFound)

	for _, ending := range []*store.Sweep{sweep, must(r.NewSweep(r.ctx, true))} {
		ending.State = store.SweepFinished
		check(r.t, r.SaveSweep(r.ctx, ending, nil))
	}
	r.expect("the latest, after a dry run", must(r.Sweep(r.ctx, store.LatestSweep)), sweep)
}

func marksExceedATransaction(r *rig) {
	marks := make([]store.Mark, 101)
	for i := range marks {
		marks[i] = store.Mark{UID: "uid", Kind: store.KindSubnet, Resource: fmt.Sprintf("subnet-%03d", i), At: r.now}
	}
	check(r.t, r.ChangeMarks(r.ctx, marks, nil))
	check(r.t, r.ChangeMarks(r.ctx, nil, marks[:2]))
	r.expect("marks", must(r.Marks(r.ctx)), marks[2:])
}
