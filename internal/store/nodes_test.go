package store_test

import "github.com/slipway-eks/slipway/internal/store"

func nodeReportsNeedNoLease(r *rig) {
	r.apply("demo", "one")
	check(r.t, store.RollNote("a").Put(r.ctx, r.life("demo"), store.Roll{Tries: 2}))
	uid := r.finish("demo").UID
	in := store.Node{Group: "a", Instance: "i-1", State: store.NodeAbandoned}
	out := store.Node{Group: "a", Instance: "i-1", Leaving: true, State: store.NodeDraining}
	for _, n := range []store.Node{in, out, {Group: "ab", Instance: "i-2"}} {
		check(r.t, r.PutNode(r.ctx, "demo", uid, n))
	}
	r.expect("one group's reports", r.life("demo").Nodes("a"), []store.Node{in, out})
	r.expect("a note read alone", must(store.RollNote("a").Read(r.ctx, r.Store, "demo", uid)).Tries, 2)

	check(r.t, r.RemoveNode(r.ctx, "demo", uid, out))
	r.expect("the removed report", must(r.Node(r.ctx, "demo", uid, out)), store.Node{})
	r.expect("the other", must(r.Node(r.ctx, "demo", uid, in)), in)
}
