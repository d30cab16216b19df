// Command slipway creates, changes and deletes Amazon EKS clusters through a
// Slipway stack.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/slipway-eks/slipway/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process whatever it is doing.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
