// The plan function says what an apply would change, and can change nothing.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/slipway-eks/slipway/internal/api"
	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/lifecycle"
)

func main() {
	cloud.Start(func(env cloud.Env) lambda.Handler { return api.PlanFunction(env, lifecycle.Planner(env)) })
}
