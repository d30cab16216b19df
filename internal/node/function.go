// Package node is the node machine's step. It holds a new instance until
// Kubernetes says that it is Ready, and a leaving one until it is drained. Each
// look reads the wish afresh, so that a changed setting reaches running drains.
package node

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/hook"
	"github.com/slipway-eks/slipway/internal/kube"
	"github.com/slipway-eks/slipway/internal/resource"
	"github.com/slipway-eks/slipway/internal/spec"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
	"github.com/slipway-eks/slipway/internal/telemetry"
	"github.com/slipway-eks/slipway/internal/wake"
)

const (
	// maxLooks make about 14,000 history events, of the 25,000 at which Step
	// Functions fails an execution.
	maxLooks = 1500
	// The pause grows with the time held, since a stuck drain can last for days.
	shortestPause, longestPause = 5 * time.Second, time.Minute
)

// State passes from one look to the next. Running executions hold this shape,
// so fields may be added but never renamed.
type State struct {
	hook.Hold
	Outcome step.Outcome `json:"outcome"`
	Seconds int          `json:"seconds"`
	Looks   int          `json:"looks"`

	// Node is the name that the instance's node has, or is expected to have.
	Node string `json:"node,omitempty"`
	// Report is as last stored.
	Report store.Node `json:"report"`
	// Beat is when the hook was last renewed. Elsewhere is set if that found the
	// instance held by someone else's hook alone.
	Beat      time.Time `json:"beat,omitzero"`
	Elsewhere bool      `json:"elsewhere,omitempty"`
	// Forced is when the drain began to ignore budgets, and Refused is since
	// when Kubernetes has shut the function out.
	Forced  time.Time `json:"forced,omitzero"`
	Refused time.Time `json:"refused,omitzero"`
}

type machine struct {
	*resource.Account
	connector *kube.Connector
	waker     *wake.Waker
	log       *slog.Logger
}

// Function takes one look at one instance.
func Function(env cloud.Env) lambda.Handler {
	account := resource.NewAccount(env)
	m := &machine{Account: account, connector: kube.NewConnector(env), waker: wake.New(env, account.Store), log: telemetry.Logger(env)}
	return lambda.NewHandler(func(ctx context.Context, s State) (State, error) {
		if s.Cluster == "" || s.UID == "" || s.AutoScalingGroup == "" || s.Instance == "" {
			return s, step.Fail(step.Invalid, "NoInstance", "Check the execution's input.", "a look needs a cluster, a uid, an Auto Scaling group and an instance").ForLambda()
		}
		l := &look{machine: m, State: s, now: env.Now()}
		err := l.run(ctx)
		m.log.Info("node", "cluster", s.Cluster, "group", s.Group, "instance", s.Instance, "leaving", s.Leaving,
			"outcome", l.Outcome, "reason", l.Report.Reason, "error", err)
		return l.State, cloud.ForLambda(err)
	})
}

// look is one invocation.
type look struct {
	*machine
	State
	now      time.Time
	instance types.AutoScalingInstanceDetails
	cluster  *resource.Cluster
}

func (l *look) run(ctx context.Context) error {
	if l.Looks++; l.Report.Since.IsZero() {
		if err := l.resume(ctx); err != nil {
			return err
		}
	}
	if err := l.describe(ctx); err != nil {
		return err
	}
	if !l.held() {
		// The event can outrun the API's reads.
		if l.Looks == 1 && l.Report.State == "" {
			return l.pause()
		}
		return l.finish(ctx)
	}
	ours, err := l.load(ctx)
	switch {
	case err != nil:
		return err
	case !ours:
		return l.finish(ctx)
	case l.Elsewhere:
		return l.standBy(ctx)
	case !l.cluster.Guards(l.Group):
		return l.pass(ctx)
	case l.Leaving:
		return l.drain(ctx)
	}
	return l.join(ctx)
}

// resume keeps the clock of an earlier execution for the same hold.
func (l *look) resume(ctx context.Context) error {
	fresh := store.Node{Group: l.Group, Instance: l.Instance, Leaving: l.Leaving, Since: l.now}
	stored, err := l.Store.Node(ctx, l.Cluster, l.UID, fresh)
	if l.Report = stored; stored.State == "" {
		l.Report = fresh
	}
	return err
}

func (l *look) describe(ctx context.Context) error {
	out, err := l.AutoScaling.DescribeAutoScalingInstances(ctx, &autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: []string{l.Instance}})
	if err == nil && len(out.AutoScalingInstances) == 1 && aws.ToString(out.AutoScalingInstances[0].AutoScalingGroupName) == l.AutoScalingGroup {
		l.instance = out.AutoScalingInstances[0]
	}
	return err
}

func (l *look) in(state types.LifecycleState) bool {
	return aws.ToString(l.instance.LifecycleState) == string(state)
}

func (l *look) retained() bool { return l.in(types.LifecycleStateTerminatingRetained) }

func (l *look) held() bool {
	if l.Leaving {
		return l.in(types.LifecycleStateTerminatingWait) || l.retained()
	}
	return l.in(types.LifecycleStatePendingWait)
}

// load reads the wish, and reports whether the instance is still Slipway's.
func (l *look) load(ctx context.Context) (bool, error) {
	head, err := l.Store.Head(ctx, l.Cluster)
	if err != nil || head.UID != l.UID || head.Ended() {
		return false, err
	}
	stored, err := l.Store.Spec(ctx, head.Name, head.UID, head.Generation)
	if err != nil {
		return false, err
	}
	// The life grows with a roll's batch, and a look needs only two of its notes.
	l.cluster = &resource.Cluster{Account: l.Account, Head: head, Life: &store.Life{}}
	l.cluster.Spec, err = spec.Decode(stored)
	return true, err
}

// pass lets the instance go on.
func (l *look) pass(ctx context.Context) error {
	if !l.retained() {
		return l.end(ctx, hook.Continue)
	}
	if err := hook.Terminate(ctx, l.AutoScaling, l.Instance); err != nil {
		return err
	}
	return l.finish(ctx)
}

// end ends the hook. If that had ended already, another holds the instance, and
// this execution stays so that no more are started for it.
func (l *look) end(ctx context.Context, result hook.Result) error {
	held, err := l.End(ctx, l.AutoScaling, l.Stack, result)
	switch {
	case err != nil:
		return err
	case held:
		return l.finish(ctx)
	}
	l.Elsewhere = true
	return l.standBy(ctx)
}

func (l *look) standBy(ctx context.Context) error {
	state := store.NodeJoining
	if l.Leaving {
		state = store.NodeDraining
	}
	return l.report(ctx, cmp.Or(l.Report.State, state), "a lifecycle hook that is not Slipway's holds it")
}

// finish leaves an abandoned launch's report for the lease holder to count.
func (l *look) finish(ctx context.Context) error {
	l.Outcome = step.Done
	if l.Report.State == "" || l.Report.State == store.NodeAbandoned {
		return nil
	}
	return l.Store.RemoveNode(ctx, l.Cluster, l.UID, l.Report)
}

// report says why the instance is still held, and keeps the hook alive.
func (l *look) report(ctx context.Context, state store.NodeState, reason string) error {
	due := l.now.Sub(l.Beat) >= hook.Beat
	if due {
		l.Beat, l.Elsewhere = l.now, false
	}
	if due && !l.retained() {
		holds, err := l.Renew(ctx, l.AutoScaling, l.Stack)
		if err != nil {
			return err
		}
		l.Elsewhere = !holds
	}
	if due || state != l.Report.State || reason != l.Report.Reason {
		if err := l.record(ctx, state, reason); err != nil {
			return err
		}
	}
	return l.pause()
}

// record stores the report, and wakes the group's step if it has news for it.
func (l *look) record(ctx context.Context, state store.NodeState, reason string) error {
	news := reason != l.Report.Reason || state != l.Report.State && l.Report.State != ""
	l.Report.State, l.Report.Reason, l.Report.Updated = state, reason, l.now
	if err := l.Store.PutNode(ctx, l.Cluster, l.UID, l.Report); err != nil || !news {
		return err
	}
	return l.waker.Signal(ctx, l.Cluster, step.GroupKey(l.Group), "node "+string(state))
}

func (l *look) waited() time.Duration { return l.now.Sub(l.Report.Since) }

func (l *look) pause() error {
	l.Outcome, l.Seconds = step.Waiting, int(min(max(l.waited()/20, shortestPause), longestPause).Seconds())
	if l.Looks >= maxLooks {
		l.Outcome = step.Superseded
	}
	return nil
}
