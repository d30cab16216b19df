// The teardown function deletes or releases what Slipway made.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() { cloud.Start(lifecycle.TeardownFunction) }
