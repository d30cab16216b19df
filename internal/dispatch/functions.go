package dispatch

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

// FinishFunction runs the two steps that touch no resource: Join, after the
// branches of a Parallel or Map state, and Finish.
func FinishFunction(env cloud.Env) lambda.Handler {
	d := New(env, store.New(env))
	return lambda.NewHandler(func(ctx context.Context, in step.Input) (step.State, error) {
		if in.Step == "Join" {
			return in.State.Join(), nil
		}
		state, err := d.Finish(ctx, in.State)
		return state, cloud.ForLambda(err)
	})
}

// SuperviseFunction hears of each execution that ends, and replaces one that
// was stopped or broke before it could finish.
func SuperviseFunction(env cloud.Env) lambda.Handler {
	d := New(env, store.New(env))
	return lambda.NewHandler(func(ctx context.Context, e events.EventBridgeEvent) error {
		var detail struct {
			Input string `json:"input"`
		}
		var state step.State
		if json.Unmarshal(e.Detail, &detail) != nil || json.Unmarshal([]byte(detail.Input), &state) != nil || state.Run.Cluster == "" {
			return nil // started by hand, with other input
		}
		h, err := d.store.Head(ctx, state.Run.Cluster)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return d.Ensure(ctx, h)
	})
}
