package chaos

import (
	"fmt"
	"strings"

	"github.com/slipway-eks/slipway/internal/sandbox"
	"github.com/slipway-eks/slipway/internal/sandbox/gateway"
)

// point is one call of a story's clean run.
type point struct {
	// index counts the calls since the play began. Up to its fault a history
	// is the same as the clean one, so the index finds the call again.
	index      int
	step, call string
	// occurrence is "first" or "last", among the step's calls of that name.
	occurrence string
	// mutates is true of any write, and changes of one to a cluster's resources.
	mutates, changes bool
}

func (p point) String() string {
	return fmt.Sprintf("%s/%s/%s", p.step, strings.NewReplacer(" ", "-", "/", "-").Replace(p.call), p.occurrence)
}

// mode is a way in which a call goes wrong.
type mode string

const (
	fails   mode = "fails"
	lost    mode = "lost"
	crashes mode = "crashes"
)

// sdkAttempts is how often the SDK sends a request before Slipway sees its error.
const sdkAttempts = 3

// fault gives what strikes the call, and how many of the SDK's attempts. A write
// loses one reply, so that the SDK sends it twice.
func (m mode) fault(p point) (sandbox.Fault, int) {
	switch {
	case m == fails:
		return sandbox.Fault{Error: "InternalFailure", When: gateway.Before}, sdkAttempts
	case m == crashes:
		return sandbox.Fault{Error: gateway.Crash, When: gateway.After}, 1
	case p.mutates:
		return sandbox.Fault{Error: gateway.Timeout, When: gateway.After}, 1
	}
	return sandbox.Fault{Error: gateway.Timeout, When: gateway.After}, sdkAttempts
}

// strike arms one fault. Disarm fails the test if it never found its call.
func (r *trial) strike(p point, m mode) (disarm func()) {
	fault, left := m.fault(p)
	var victim *gateway.Invocation
	index := -1
	r.Gateway.Intercept = func(c *sandbox.Call) *sandbox.Fault {
		if index++; index == p.index && c.Name == p.call {
			victim = c.Invocation
		}
		if victim == nil || c.Invocation != victim || c.Name != p.call || left == 0 {
			return nil
		}
		left--
		return &fault
	}
	return func() {
		r.Gateway.Intercept = nil
		if victim == nil {
			r.t.Errorf("call %d was not %s as in the clean run; something is not deterministic", p.index, p.call)
		}
	}
}
