package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slipway-eks/slipway/e2e/remains"
	"github.com/slipway-eks/slipway/internal/api"
	"github.com/slipway-eks/slipway/internal/client"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

const (
	// patience is for one request, on the API's clock.
	patience = 75 * time.Minute
	// lastLooks, a pause apart, let AWS's listings catch up with a deletion.
	lastLooks = 24
)

// trial is the life of one cluster.
type trial struct {
	api          *client.Client
	aws          aws.Config
	name, folder string
	out          io.Writer

	// clues are what the cluster's resources can be known by.
	clues  []string
	events []store.Event
}

func (t *trial) say(format string, args ...any) { _, _ = fmt.Fprintf(t.out, format+"\n", args...) }

func (t *trial) run(ctx context.Context) error {
	// Whatever would stop the verdict must show before money is spent.
	t.clues = []string{t.name}
	if found, err := remains.Find(ctx, t.aws, t.name); err != nil {
		return fmt.Errorf("list the account: %w", err)
	} else if len(found) > 0 {
		return fmt.Errorf("the name %s is in use: %v", t.name, found)
	}
	if err := t.save(); err != nil {
		return err
	}
	err := t.exercise(ctx)
	if err != nil {
		t.say("cleaning up after: %v", err)
	}
	err = errors.Join(err, t.remove(context.WithoutCancel(ctx)), t.save())
	t.say("%d events are in %s", len(t.events), t.file())
	return err
}

// follow waits for a request to end in a phase.
func (t *trial) follow(ctx context.Context, accepted *api.Cluster, want store.Phase) error {
	last := accepted
	var since time.Time
	if n := len(t.events); n > 0 {
		since = t.events[n-1].Time.Add(time.Microsecond)
	}
	err := t.api.Follow(ctx, accepted, since, func(look client.Look) bool {
		if look.Trouble != nil {
			t.say("  trying again after: %v", look.Trouble)
			return false
		}
		for _, e := range look.Events {
			t.say("  %s %-8s %s %q", e.Time.Format(time.TimeOnly), e.Type, step.Label(e.Step, e.Group), e.Message)
		}
		last, t.events = look.Cluster, append(t.events, look.Events...)
		return last.ObservedRequest >= accepted.Request || last.Now.Sub(accepted.Now) > patience
	})
	t.clues = append(t.clues, last.UID, last.Outputs.VPC, last.Outputs.OIDCProvider)
	switch {
	case err != nil:
		return err
	case last.Pending():
		return fmt.Errorf("after %s it still waits for %s", patience, strings.Join(last.WaitingFor, "; "))
	case last.Error != nil:
		return last.Error
	case last.Phase != want:
		return fmt.Errorf("it is %s, not %s", last.Phase, want)
	}
	t.say("%s after %s", want, last.Now.Sub(accepted.Now).Round(time.Second))
	return nil
}

func (t *trial) remove(ctx context.Context) error {
	t.say("delete")
	// Asked even if no apply was seen to succeed: its reply may have been lost.
	accepted, err := t.api.Delete(ctx, t.name)
	if p, refused := errors.AsType[*api.Problem](err); refused && p.Status == 404 {
		return nil
	}
	if err == nil {
		err = t.follow(ctx, accepted, store.Deleted)
	}
	if err != nil {
		return fmt.Errorf("delete: %w\nThe cluster may still cost money: run `slipway delete %s`", err, t.name)
	}
	for look := 1; ; look++ {
		found, err := remains.Find(ctx, t.aws, t.clues...)
		switch {
		case err == nil && len(found) == 0:
			t.say("nothing is left")
			return nil
		case look == lastLooks && err != nil:
			return fmt.Errorf("look for leftovers: %w", err)
		case look == lastLooks:
			return fmt.Errorf("left behind, for you to delete: %v", found)
		}
		if err := t.api.Pause(ctx, lastLooks); err != nil {
			return err
		}
	}
}

func (t *trial) file() string { return filepath.Join(t.folder, t.name+".events.json") }

func (t *trial) save() error {
	text, err := json.MarshalIndent(t.events, "", "  ")
	if err == nil {
		err = os.WriteFile(t.file(), text, 0o600)
	}
	if err != nil {
		return fmt.Errorf("save the events: %w", err)
	}
	return nil
}
