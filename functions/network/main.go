// The network function makes VPCs, gateways, routes, security groups and key pairs.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() { cloud.Start(lifecycle.NetworkFunction) }
