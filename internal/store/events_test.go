package store_test

import (
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

func eventsComeInOrder(r *rig) {
	h, start := r.apply("demo", "0"), r.now
	want := []string{"0"}
	for i := 1; i < 12; i++ {
		r.now, r.after = start.Add(time.Duration(i)*time.Second), lostReply
		want = append(want, fmt.Sprint(i))
		check(r.t, r.Log(r.ctx, "demo", h.UID, store.Event{Type: store.Notice, Message: want[i]}))
	}
	r.expect("all, each once", r.messages(h, "", 0), want)
	page := must(r.Events(r.ctx, "demo", h.UID, "", 7))
	r.expect("the page's length", len(page), 7)
	r.expect("the next page", r.messages(h, page[6].ID, 7), want[7:])
	r.expect("from a time", r.messages(h, store.EventCursor(start.Add(10*time.Second)), 0), want[10:])

	check(r.t, r.Log(r.ctx, "demo", h.UID, store.Event{Message: "in the same instant"}))
	r.expect("events of one instant", len(r.messages(h, store.EventCursor(r.now), 0)), 2)
}

func stepHasOneWaiter(r *rig) {
	want := []store.Waiter{
		{Label: "Addons", Key: step.AddonKey, Token: "second", Until: r.now},
		{Label: "Group/a", Key: step.GroupKey("a"), Token: "third", Until: r.now},
	}
	for _, w := range append([]store.Waiter{{Label: "Addons", Token: "first"}}, want...) {
		check(r.t, r.PutWaiter(r.ctx, "demo", w))
	}
	check(r.t, r.PutWaiter(r.ctx, "demo-2", store.Waiter{Label: "Other"}))
	r.expect("waiters", must(r.Waiters(r.ctx, "demo")), want)
	expires := r.items("cluster#demo")[0]["expires"].(*types.AttributeValueMemberN)
	r.expect("when a token is removed", expires.Value, fmt.Sprint(r.now.Add(24*time.Hour).Unix()))
}

func signalsAreFoundByPrefix(r *rig) {
	check(r.t, r.PutSignal(r.ctx, "demo", step.GroupKey("a"), "older"))
	r.now = r.now.Add(time.Millisecond)
	for _, key := range []string{step.GroupKey("a"), step.GroupKey("b"), step.ClusterKey} {
		check(r.t, r.PutSignal(r.ctx, "demo", key, key))
	}
	want := []store.Signal{{At: r.now, Detail: "group/a"}, {At: r.now, Detail: "group/b"}}
	r.expect("one group", must(r.Signals(r.ctx, "demo", step.GroupKey("a"))), want[:1])
	r.expect("every group", must(r.Signals(r.ctx, "demo", step.GroupsKey)), want)
	r.expect("a silent key", len(must(r.Signals(r.ctx, "demo", step.AddonKey))), 0)
}

func aliasesAndTrust(r *rig) {
	alias := store.Alias{Cluster: "demo", UID: "uid", Group: "a"}
	check(r.t, r.PutAlias(r.ctx, "ours", alias))
	r.expect("our group", must(r.Alias(r.ctx, "ours")), alias)
	_, err := r.Alias(r.ctx, "theirs")
	r.fails("another's group", err, store.ErrNotFound)

	for _, trusted := range []bool{true, false} {
		check(r.t, r.SetTrusted(r.ctx, step.Addon, trusted))
		r.expect("add-ons, refreshes", []bool{must(r.Trusted(r.ctx, step.Addon)), must(r.Trusted(r.ctx, step.Refresh))}, []bool{trusted, false})
	}
}
