// Command e2e creates, upgrades, rolls and deletes a small cluster in a real AWS
// account, through a deployed Slipway stack. It costs money; see docs/interop.md.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway-eks/slipway/internal/client"
)

const cost = `This creates, upgrades, rolls and deletes a real EKS cluster in your AWS account.
Expect about 90 minutes and under 1 USD at us-east-1's list prices: a control plane (0.10 an hour),
a NAT gateway (0.05 an hour and per GB) and two t3.medium nodes (0.04 an hour each; more during a roll).
The cluster is deleted even if the test fails or is interrupted. If this program is killed, it expires after 4 hours.
`

func main() {
	var target client.Target
	flag.StringVar(&target.Stack, "stack", "slipway", "the deployed stack")
	flag.StringVar(&target.Profile, "profile", "", "the AWS profile")
	flag.StringVar(&target.Region, "region", "", "the stack's region")
	folder := flag.String("events", ".", "the folder to save the cluster's events in")
	yes := flag.Bool("yes", false, "accept the cost without being asked")
	flag.Parse()

	err := consent(os.Stdin, os.Stdout, *yes)
	if err == nil {
		err = onAWS(target, *folder)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	fmt.Println("PASS")
}

// consent comes before any credential is looked for.
func consent(in io.Reader, out io.Writer, given bool) error {
	if _, err := fmt.Fprint(out, cost); err != nil || given {
		return err
	}
	_, _ = fmt.Fprint(out, "Type yes to go on: ")
	if answer, _ := bufio.NewReader(in).ReadString('\n'); strings.TrimSpace(answer) != "yes" {
		return errors.New("nothing was started; answer yes, or run `make e2e-aws E2E_FLAGS=-yes`")
	}
	return nil
}

func onAWS(target client.Target, folder string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second interrupt ends the clean-up too.
	api, err := client.Connect(ctx, target)
	if err != nil {
		return err
	}
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(target.Profile), config.WithRegion(target.Region))
	if err != nil {
		return err
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return err
	}
	t := &trial{api: api, aws: cfg, name: "e2e-" + strings.ToLower(rand.Text()[:12]), folder: folder, out: os.Stdout}
	t.say("%s in account %s, %s", t.name, *caller.Account, cfg.Region)
	return t.run(ctx)
}
