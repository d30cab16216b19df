package store_test

import "github.com/slipway-eks/slipway/internal/store"

func installationIsMadeOnce(r *rig) {
	var winner store.Installation
	r.meanwhile(func() {
		r.after = lostReply
		winner = must(r.Installation(r.ctx))
	})
	loser := must(r.Installation(r.ctx))
	r.expect("the ID's length", len(winner.ID), 12)
	r.expect("the loser of the race", loser, winner)
	r.expect("a later reader", must(r.Installation(r.ctx)), winner)
}

func restoredTableNeedsConfirming(r *rig) {
	made := must(r.Installation(r.ctx))
	r.expect("a new table", r.Confirmed(made), true)
	for _, name := range []string{"SLIPWAY_TABLE_ARN", "SLIPWAY_STACK_ID"} {
		r.vars[name] = "another"
		found := must(r.Installation(r.ctx))
		r.expect("confirmed with another "+name, r.Confirmed(found), false)
		check(r.t, r.Confirm(r.ctx, found))
		found = must(r.Installation(r.ctx))
		r.expect("confirmed, ID", []any{r.Confirmed(found), found.ID}, []any{true, made.ID})
	}
}
