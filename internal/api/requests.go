package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/slipway-eks/slipway/internal/store"
)

func (s *server) requestRoutes() []route {
	return []route{
		handle(s, huma.Operation{
			OperationID: "delete-cluster", Method: http.MethodDelete, Path: clusterPath, DefaultStatus: http.StatusAccepted,
			Summary: "Delete a cluster and all that was made for it",
		}, s.asking(deletion)),
		handle(s, huma.Operation{
			OperationID: "cancel-operation", Method: http.MethodPost, Path: clusterPath + "/cancel", DefaultStatus: http.StatusAccepted,
			Summary: "Stop the running operation at the next safe point, or withdraw a failed delete or release",
		}, s.asking(cancellation)),
		handle(s, huma.Operation{
			OperationID: "release-cluster", Method: http.MethodPost, Path: clusterPath + "/release", DefaultStatus: http.StatusAccepted,
			Summary: "Stop managing a cluster and keep it",
		}, s.asking(release)),
	}
}

// Conditional is the input of a request that changes one cluster.
type Conditional struct {
	Named
	IfMatch string `header:"If-Match" doc:"The generation that the cluster must have; 0 for none, or * for any."`
}

func (c Conditional) check(h *store.Head) error {
	current := generation(h)
	if want := strings.Trim(c.IfMatch, `"`); c.IfMatch == "" || want == strconv.FormatInt(current, 10) || want == "*" && current > 0 {
		return nil
	}
	return refuse(http.StatusPreconditionFailed, "GenerationChanged",
		"%s is at generation %d, not %.20s; look at what changed, then repeat the request", h.Name, current, c.IfMatch)
}

func live(h *store.Head) bool { return h.UID != "" && !h.Ended() }

func generation(h *store.Head) int64 {
	if !live(h) {
		return 0
	}
	return h.Generation
}

// wish is a request as it is stored and logged.
type wish struct {
	goal    store.Goal
	message string
}

// submit stores what decide wishes for, with who asked. Decide runs again
// whenever another writer gets there first.
func (s *server) submit(ctx context.Context, name string, decide func(d *store.Draft, actor string) (wish, error)) (*clusterReply, error) {
	actor, err := caller(ctx)
	if err != nil {
		return nil, err
	}
	h, err := s.dispatcher.Submit(ctx, name, func(d *store.Draft) error {
		w, err := decide(d, actor)
		if err != nil {
			return err
		}
		d.Restarts = 0
		d.Wish(w.goal, s.env.Now())
		d.Events = append(d.Events, store.Event{Type: store.Requested, Actor: actor, Request: d.Request, Message: w.message})
		return nil
	})
	if err != nil {
		return nil, err
	}
	return reply(s.view(h)), nil
}

// amend is submit for a cluster that must have a record.
func (s *server) amend(ctx context.Context, in Conditional, decide func(*store.Head) (wish, error)) (*clusterReply, error) {
	return s.submit(ctx, in.Name, func(d *store.Draft, _ string) (wish, error) {
		if d.UID == "" {
			return wish{}, notFound(in.Name)
		}
		// Nothing changes a tombstone, and a repeated delete should find it.
		if err := in.check(d.Head); err != nil && !d.Ended() {
			return wish{}, err
		}
		return decide(d.Head)
	})
}

func (s *server) asking(decide func(*store.Head) (wish, error)) func(context.Context, *Conditional) (*clusterReply, error) {
	return func(ctx context.Context, in *Conditional) (*clusterReply, error) { return s.amend(ctx, *in, decide) }
}

func deletion(h *store.Head) (wish, error) {
	switch {
	case h.Ended(), h.Goal == store.Delete && h.Pending():
		return wish{}, store.Unchanged
	case h.Goal == store.Release, h.Phase == store.Releasing:
		return wish{}, ending(h)
	case h.Protected:
		return wish{}, refuse(http.StatusConflict, "Protected",
			"%s has deletion protection; apply its spec with slipway.deletionProtection: false, then delete it", h.Name)
	}
	return wish{store.Delete, "delete"}, nil
}

func cancellation(h *store.Head) (wish, error) {
	if h.Pending() && h.Goal != store.Cancel || h.Phase == store.Failed && h.Goal.Ends() {
		return wish{store.Cancel, "cancel"}, nil
	}
	return wish{}, store.Unchanged
}

func release(h *store.Head) (wish, error) {
	switch {
	case h.Phase == store.Released, h.Goal == store.Release && h.Pending():
		return wish{}, store.Unchanged
	case h.Goal == store.Delete, h.Phase == store.Deleting:
		return wish{}, ending(h)
	}
	return wish{store.Release, "release"}, nil
}

// ending refuses other work on a cluster that is on its way out, or gone.
func ending(h *store.Head) error {
	phase := strings.ToLower(string(h.Phase))
	switch {
	case h.Ended():
		return refuse(http.StatusConflict, "Ended", "%s has been %s", h.Name, phase)
	case h.Phase == store.Deleting, h.Phase == store.Releasing:
		return refuse(http.StatusConflict, "Ending", "Slipway is %s %[2]s; let it finish (`slipway wait %[2]s`), or stop it (`slipway cancel %[2]s`)", phase, h.Name)
	case h.Goal.Ends():
		return refuse(http.StatusConflict, "Ending",
			"the %[1]s of %[2]s failed part of the way; finish it (`slipway %[1]s %[2]s`), or withdraw it (`slipway cancel %[2]s`)", h.Goal, h.Name)
	}
	return nil
}
