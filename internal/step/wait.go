package step

import (
	"cmp"
	"fmt"
	"time"
)

// Family is a set of AWS events that either reaches this stack or does not.
type Family string

// The families whose events mark the end of something.
const (
	ClusterCreation Family = "cluster-creation"
	ClusterUpdate   Family = "cluster-update"
	ClusterDeletion Family = "cluster-deletion"
	Addon           Family = "addon"
	Refresh         Family = "instance-refresh"
)

// Keys are what events are matched to, within one cluster.
const (
	ClusterKey = "cluster"
	AddonKey   = "addon"
	// GroupsKey matches the events of every group.
	GroupsKey = "group/"
	// SlotKey is signalled when a group stops rolling and another may start.
	SlotKey = "slot"
)

// GroupKey is the key of one node group's events.
func GroupKey(group string) string { return GroupsKey + group }

// Wait says that a step cannot go on yet. It travels as an error so that the
// call which meets it can end the step, but it is no failure.
type Wait struct {
	// Reason completes "waiting for ...".
	Reason string
	// Topic identifies the wait when Reason changes as it goes on.
	Topic string
	// Key is what wakes the wait early, if anything does.
	Key string
	// Family is set if an event marks the end. Otherwise the step looks
	// again every Poll.
	Family Family
	Poll   time.Duration
	// Limit is how long the wait may last from when it was first entered.
	// Past it the step fails as Stalled, with Code and Cure if they are set.
	Limit      time.Duration
	Code, Cure string
	// Percent is the progress of a roll.
	Percent *int
}

func (w *Wait) Error() string { return "waiting for " + w.Reason }

// ID is what a deadline is kept under.
func (w *Wait) ID() string { return cmp.Or(w.Topic, w.Reason) }

const (
	// DefaultPoll gives a mean lag under five seconds.
	DefaultPoll = 7 * time.Second
	// trustedTimer bounds the cost of one lost event to under five minutes,
	// and doubtedTimer the lag to under a minute where events never come.
	trustedTimer = 280 * time.Second
	doubtedTimer = 55 * time.Second
	// recheckTimer follows an event that found nothing finished, because
	// the event may have outrun the API's reads.
	recheckTimer = 10 * time.Second
)

// Poll waits for something that has no event.
func Poll(limit time.Duration, format string, args ...any) *Wait {
	return &Wait{Reason: fmt.Sprintf(format, args...), Poll: DefaultPoll, Limit: limit}
}

// Await waits for something whose end an event of the family announces.
func Await(family Family, key string, limit time.Duration, format string, args ...any) *Wait {
	return &Wait{Reason: fmt.Sprintf(format, args...), Key: key, Family: family, Limit: limit}
}

// Timer is how long to pause if nothing wakes the wait. Quiet is the time
// since the wait began or last heard an event.
func (w *Wait) Timer(trusted, afterEvent bool, quiet time.Duration) time.Duration {
	switch {
	case w.Family == "":
		// Polls thin out on long waits, which would otherwise cost dollars a day.
		return max(cmp.Or(w.Poll, DefaultPoll), min(quiet/40, doubtedTimer))
	case afterEvent:
		return recheckTimer
	case trusted:
		return trustedTimer
	}
	return doubtedTimer
}
