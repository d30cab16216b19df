// The supervise function replaces an execution that ended without finishing.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/dispatch"
)

func main() { cloud.Start(dispatch.SuperviseFunction) }
