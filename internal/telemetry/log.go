// Package telemetry is how Slipway tells people and other systems what it
// does: JSON logs, CloudWatch metrics and its own EventBridge events.
package telemetry

import (
	"log/slog"

	"github.com/slipway-eks/slipway/internal/cloud"
)

// Logger writes one JSON document to a line.
func Logger(env cloud.Env) *slog.Logger {
	return slog.New(slog.NewJSONHandler(env.Out, &slog.HandlerOptions{
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey && len(groups) == 0 {
				a.Value = slog.TimeValue(env.Now())
			}
			return a
		},
	}))
}
