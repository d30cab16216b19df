package wake

import (
	"context"
	"errors"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
	"github.com/slipway-eks/slipway/internal/telemetry"
)

// WaitFunction is what every waiting state invokes with its task token.
func WaitFunction(env cloud.Env) lambda.Handler {
	w := New(env, store.New(env))
	return lambda.NewHandler(func(ctx context.Context, in step.Input) error {
		return cloud.ForLambda(w.Pause(ctx, in))
	})
}

// ResumeFunction takes EKS's and Auto Scaling's events.
func ResumeFunction(env cloud.Env) lambda.Handler {
	w, log := New(env, store.New(env)), telemetry.Logger(env)
	return lambda.NewHandler(func(ctx context.Context, e events.EventBridgeEvent) error {
		target, wakes := targetOf(e)
		switch {
		case !wakes:
			return nil
		case target.autoScalingGroup != "":
			alias, err := w.store.Alias(ctx, target.autoScalingGroup)
			if errors.Is(err, store.ErrNotFound) {
				return nil // someone else's group
			} else if err != nil {
				return err
			}
			target.cluster, target.key = alias.Cluster, step.GroupKey(alias.Group)
		case target.cluster == "":
			log.Warn("event names no cluster", "detailType", e.DetailType, "id", e.ID, "resources", e.Resources, "detail", e.Detail)
			telemetry.Publish(env, telemetry.Counts{"EventsWithoutCluster": 1})
			return nil
		}
		log.Info("event", "cluster", target.cluster, "detailType", e.DetailType, "id", e.ID, "resources", e.Resources, "detail", e.Detail)
		return w.Signal(ctx, target.cluster, target.key, e.DetailType)
	})
}
