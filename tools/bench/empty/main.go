// Command empty is the function that does nothing, against which the others'
// start is timed.
package main

import "github.com/aws/aws-lambda-go/lambda"

func main() { lambda.Start(func() error { return nil }) }
