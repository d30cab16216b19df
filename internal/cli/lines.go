package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/slipway-eks/slipway/internal/api"
	"github.com/slipway-eks/slipway/internal/client"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
	"github.com/slipway-eks/slipway/internal/timeline"
)

// lines is progress as one line for each change.
type lines struct {
	out   *console
	start time.Time
	// last is each step's last event.
	last     map[string]store.Event
	troubled bool
}

func newLines(out *console, asked *api.Cluster) *lines {
	return &lines{out: out, start: asked.RequestedAt, last: map[string]store.Event{}}
}

func (l *lines) show(look client.Look) {
	if look.Trouble != nil && !l.troubled {
		l.out.warn(trouble(look.Trouble))
	}
	l.troubled = look.Trouble != nil
	for _, e := range look.Events {
		label := step.Label(e.Step, e.Group)
		last := l.last[label]
		l.last[label] = e
		if e.Type == store.StepWaiting && last.Type == e.Type && last.Message == e.Message && len(e.Changes) == 0 {
			continue
		}
		const changes = 2
		l.out.line("%s  %s", l.out.paint(faint, fmt.Sprintf("%7s", timeline.Elapsed(e.Time.Sub(l.start)))), l.out.event(e, changes))
	}
}

func (l *lines) close() {}

func trouble(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return "still trying: " + first
}

func stateTone(state store.EventType) tone {
	return map[store.EventType]tone{
		store.StepDone: good, store.StepWaiting: busy, store.StepRetrying: caution, store.StepFailed: bad,
		store.Requested: strong, store.Finished: strong, store.Notice: caution,
	}[state]
}

// event is an entry of the log on one line, with up to so many of its changes.
func (c *console) event(e store.Event, changes int) styled {
	text := compose("%-22s %s", step.Label(e.Step, e.Group), c.paint(stateTone(e.Type), string(e.Type)))
	switch {
	case e.Message == "":
	case e.Type == store.StepWaiting:
		text += compose(" for %s", strings.TrimPrefix(e.Message, "waiting for "))
	default:
		text += compose(": %s", e.Message)
	}
	if e.Actor != "" {
		text += compose(" (by %s)", e.Actor)
	}
	if e.WokeBy != "" {
		text += " " + c.paint(strong, "("+woken(e)+")")
	}
	if shown := min(len(e.Changes), changes); shown > 0 {
		list := strings.Join(e.Changes[:shown], "; ")
		if more := len(e.Changes) - shown; more > 0 {
			list += fmt.Sprintf("; %d more", more)
		}
		text += " " + c.paint(faint, "["+list+"]")
	}
	return text
}

func woken(e store.Event) string {
	if e.WokeDetail == "" {
		return "woken by " + e.WokeBy
	}
	return "woken by " + e.WokeBy + ": " + e.WokeDetail
}
