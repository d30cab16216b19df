// The cluster function makes and upgrades control planes, with their access, add-ons and Fargate profiles.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() { cloud.Start(lifecycle.ClusterFunction) }
