// The sweeper function deletes orphans and expired clusters, and restarts what has stopped.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/sweep"
)

func main() { cloud.Start(sweep.Function) }
