// The identity function makes roles, instance profiles and OIDC providers.
package main

import (
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() { cloud.Start(lifecycle.IdentityFunction) }
