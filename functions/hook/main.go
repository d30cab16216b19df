// The hook function starts the node machine for an instance that a lifecycle hook holds.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/hook"
)

func main() { cloud.Start(hook.Function) }
