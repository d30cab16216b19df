// The nodes function makes and rolls node groups.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() { cloud.Start(lifecycle.NodesFunction) }
