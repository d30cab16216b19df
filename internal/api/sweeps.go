package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/danielgtaylor/huma/v2"

	"github.com/slipway-eks/slipway/internal/store"
	"github.com/slipway-eks/slipway/internal/telemetry"
)

// sweepSilence is longer than an invocation of the sweeper and Lambda's two
// retries of it.
const sweepSilence = 50 * time.Minute

// SweepRequest asks for a sweep.
type SweepRequest struct {
	DryRun bool `json:"dryRun,omitempty" doc:"Report only: delete, mark and restart nothing."`
}

// Sweep is a sweep's summary and, once it has ended, one page of its verdicts.
type Sweep struct {
	store.SweepSummary
	Verdicts []store.Finding `json:"verdicts" nullable:"false"`
	Next     string          `json:"next" doc:"The cursor of the next page. Empty on the last."`
}

// Confirmation is the answer to an operator's word that the table is current.
type Confirmation struct {
	Installation string `json:"installation"`
	Table        string `json:"table"`
	Changed      bool   `json:"changed" doc:"False if the table needed no confirmation."`
}

type (
	sweepReply        struct{ Body Sweep }
	confirmationReply struct{ Body Confirmation }
)

func (s *server) sweepRoutes() []route {
	return []route{
		handle(s, huma.Operation{
			OperationID: "start-sweep", Method: http.MethodPost, Path: "/v1/sweeps", DefaultStatus: http.StatusAccepted,
			Summary: "Run the sweeper now",
		}, s.startSweep),
		handle(s, huma.Operation{
			OperationID: "get-sweep", Method: http.MethodGet, Path: "/v1/sweeps/{id}",
			Summary: "Read a sweep's verdicts",
		}, s.getSweep),
		handle(s, huma.Operation{
			OperationID: "confirm-installation", Method: http.MethodPost, Path: "/v1/installation/confirm", DefaultStatus: http.StatusAccepted,
			Summary: "Confirm that an existing or restored table is current, so that the sweeper may delete again",
		}, s.confirmInstallation),
	}
}

func (s *server) startSweep(ctx context.Context, in *struct{ Body *SweepRequest }) (*sweepReply, error) {
	actor, err := caller(ctx)
	if err != nil {
		return nil, err
	}
	sweep, err := s.store.NewSweep(ctx, in.Body != nil && in.Body.DryRun)
	if err != nil {
		return nil, err
	}
	order, _ := json.Marshal(store.SweepOrder{Sweep: sweep.ID}) // a string always marshals
	_, err = lambda.NewFromConfig(s.env.AWS).Invoke(ctx, &lambda.InvokeInput{
		FunctionName: new(s.env.Getenv("SLIPWAY_SWEEPER")), InvocationType: types.InvocationTypeEvent, Payload: order,
	})
	if err != nil {
		return nil, err
	}
	telemetry.Logger(s.env).Info("sweep requested", "sweep", sweep.ID, "dryRun", sweep.DryRun, "actor", actor)
	return &sweepReply{Sweep{SweepSummary: sweep.SweepSummary, Verdicts: []store.Finding{}}}, nil
}

func (s *server) getSweep(ctx context.Context, in *struct {
	ID     string `path:"id" pattern:"^[a-z0-9]+$" maxLength:"40" doc:"A sweep's ID, or latest for the last one that ended and was no dry run."`
	Cursor string `query:"cursor" pattern:"^[0-9]{0,6}$"`
}) (*sweepReply, error) {
	sweep, err := s.store.Sweep(ctx, in.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, refuse(http.StatusNotFound, "SweepNotFound", "there is no report of the sweep %s; reports last 14 days, and `slipway sweep` makes a new one", in.ID)
	} else if err != nil {
		return nil, err
	}
	view := Sweep{SweepSummary: sweep.SweepSummary, Verdicts: []store.Finding{}}
	if view.State == store.SweepRunning && s.env.Now().Sub(view.Updated) > sweepSilence {
		view.State, view.Problems = store.SweepFailed, append(view.Problems, "the sweeper stopped without a word; read its logs")
	}
	part, _ := strconv.Atoi(in.Cursor) // digits, or empty for the first
	if view.State == store.SweepRunning || part >= sweep.Parts {
		return &sweepReply{view}, nil
	}
	if part+1 < sweep.Parts {
		view.Next = strconv.Itoa(part + 1)
	}
	view.Verdicts, err = s.store.Findings(ctx, sweep.ID, part)
	return &sweepReply{view}, err
}

func (s *server) confirmInstallation(ctx context.Context, _ *struct{}) (*confirmationReply, error) {
	actor, err := caller(ctx)
	if err != nil {
		return nil, err
	}
	installation, err := s.store.Installation(ctx)
	if err != nil {
		return nil, err
	}
	answer := Confirmation{Installation: installation.ID, Table: s.env.Stack().Table, Changed: !s.store.Confirmed(installation)}
	if answer.Changed {
		if err := s.store.Confirm(ctx, installation); err != nil {
			return nil, err
		}
		telemetry.Logger(s.env).Info("installation confirmed", "table", answer.Table, "actor", actor)
	}
	return &confirmationReply{answer}, nil
}
