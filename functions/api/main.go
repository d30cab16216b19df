// The api function stores requests and reports on clusters.
package main

import (
	"github.com/slipway-eks/slipway/internal/api"
	"github.com/slipway-eks/slipway/internal/cloud"
)

func main() { cloud.Start(api.Function) }
