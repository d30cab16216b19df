package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

// conclude turns the end of the work into the step's answer, and records it.
func (p *pass) conclude(ctx context.Context, err error) (step.State, error) {
	state := p.in.State
	next := step.State{Run: state.Run, Group: state.Group, Outcome: step.Done, Groups: []string{}, Failures: state.AllFailures(), Idle: state.Idle}
	before := p.c.Life.Step(p.in.Step, state.Group)
	p.carryOver(before)

	var wait *step.Wait
	var failure *step.Failure
	if err != nil {
		wait, failure = cloud.Explain(err)
	}
	// A Retry counts its attempts however much each got done. A pause starts
	// the count again, so a step that is getting on is never given up.
	if failure != nil && failure.Class == step.Transient && len(p.changes) > 0 {
		wait, failure = &step.Wait{Reason: "AWS to catch up (" + failure.Code + ")", Topic: "progress", Poll: time.Second, Limit: time.Hour}, nil
	}
	if wait != nil {
		failure = p.checkDeadline(wait)
	}
	switch {
	case failure != nil:
		p.status.State, p.status.Reason = store.StepFailed, failure.Error()
		if failure.Class == step.Transient {
			p.status.State = store.StepRetrying
		}
	case wait != nil:
		p.status.State, p.status.Reason, p.status.Percent = store.StepWaiting, wait.Reason, wait.Percent
		if len(p.waits) > 1 {
			p.status.Reason += fmt.Sprintf(", and %d more", len(p.waits)-1)
		}
		next.Outcome = step.Waiting
		if next.Pause, err = p.pause(ctx, wait); err != nil {
			return next, err
		}
	default:
		p.status.State, p.status.Since = store.StepDone, nil
	}

	err = p.learn(ctx, next.Pause, failure)
	if err == nil {
		err = p.c.Life.PutStep(ctx, p.status, p.event(before))
	}
	switch {
	case failure != nil:
		return next, failure
	case errors.Is(err, store.ErrConflict):
		return next, nil // only the report was lost; the next step checks the lease
	}
	return next, err
}

// carryOver starts this run's status from the last one. Deadlines and warnings
// last as long as the request, through any change of execution.
func (p *pass) carryOver(before store.StepStatus) {
	head := p.c.Head
	p.status = store.StepStatus{
		Step: p.in.Step, Group: p.in.State.Group, Epoch: head.Epoch, Request: head.Request,
		Started: p.started, Updated: p.c.Env.Now(), Runs: 1,
	}
	if before.Epoch == head.Epoch {
		p.status.Runs += before.Runs
	}
	if before.Request == head.Request {
		p.status.Warnings = before.Warnings
		if before.State != store.StepDone {
			p.status.Started, p.status.Since = before.Started, maps.Clone(before.Since)
		}
	}
	for _, w := range p.warnings {
		if !slices.Contains(p.status.Warnings, w) {
			p.status.Warnings = append(p.status.Warnings, w)
		}
	}
}

func (p *pass) checkDeadline(wait *step.Wait) *step.Failure {
	since, ok := p.status.Since[wait.ID()]
	if !ok {
		if p.status.Since == nil {
			p.status.Since = map[string]time.Time{}
		}
		since = p.started
		p.status.Since[wait.ID()] = since
	}
	if p.started.Sub(since) < wait.Limit {
		return nil
	}
	cure := cmp.Or(wait.Cure, "Look at the resource in the AWS console, then repeat the request: it carries on from here.")
	return step.Fail(step.Stalled, cmp.Or(wait.Code, "Stalled"), cure, "gave up after %s of waiting for %s", wait.Limit, wait.Reason)
}

func (p *pass) pause(ctx context.Context, wait *step.Wait) (*step.Pause, error) {
	last := p.in.State.Pause
	pause := &step.Pause{Key: wait.Key, LookedAt: p.started, Part: p.part, Topic: wait.ID()}
	if last != nil {
		pause.HeardAt = last.HeardAt
	}
	afterEvent := p.in.State.WokeBy() == step.ByEvent
	if afterEvent {
		pause.HeardAt = p.started
	}
	fruitless := afterEvent && last.Topic == pause.Topic
	if wait.Family != "" && !fruitless {
		var err error
		if pause.Trusted, err = p.c.Store.Trusted(ctx, wait.Family); err != nil {
			return nil, err
		}
		pause.Family = wait.Family
	}
	since := p.status.Since[wait.ID()]
	quiet := min(p.started.Sub(since), p.started.Sub(pause.HeardAt))
	timer := min(wait.Timer(pause.Trusted, fruitless, quiet), since.Add(wait.Limit).Sub(p.started))
	pause.Seconds = max(int(math.Ceil(timer.Seconds())), 1)
	return pause, nil
}

// learn notes whether an event or the timer ended the last wait, which sets
// the timer of the next wait on that family.
func (p *pass) learn(ctx context.Context, next *step.Pause, failure *step.Failure) error {
	last, by := p.in.State.Pause, p.in.State.WokeBy()
	if last == nil || last.Family == "" || by == step.ByRequest || failure != nil || next != nil && next.Topic == last.Topic {
		return nil
	}
	if arrived := by == step.ByEvent; arrived != last.Trusted {
		return p.c.Store.SetTrusted(ctx, last.Family, arrived)
	}
	return nil
}

// event is this run's entry in the log, or nil for a look that found no news.
func (p *pass) event(before store.StepStatus) *store.Event {
	state, s := p.in.State, p.status
	if s.State == store.StepWaiting && before.State == s.State && before.Reason == s.Reason && before.Epoch == s.Epoch && len(p.changes) == 0 {
		return nil
	}
	e := &store.Event{
		Type: s.State, Message: s.Reason, Request: s.Request, Step: s.Step, Group: s.Group,
		Started: &p.started, WokeBy: state.WokeBy(), Changes: p.changes,
	}
	if e.WokeBy == step.ByEvent {
		e.WokeDetail = state.Woke.Detail
	}
	return e
}
