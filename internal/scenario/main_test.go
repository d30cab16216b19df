package scenario_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/slipway-eks/slipway/internal/scenario"
)

func TestMain(m *testing.M) {
	// The SDK's garbage is most of a scenario's cost, and little stays alive.
	debug.SetGCPercent(400)
	var save func(string) error
	folder := os.Getenv("SLIPWAY_REQUESTS")
	if folder != "" {
		save = scenario.RecordRequests()
	}
	status := m.Run()
	if save != nil {
		if err := save(filepath.Join(folder, "requests.jsonl")); err != nil {
			fmt.Println("save the requests:", err)
			status = 1
		}
	}
	if status == 0 && ranWhole() {
		for _, gap := range coverageGaps() {
			fmt.Println("FAIL:", gap)
			status = 1
		}
	}
	os.Exit(status)
}

func ranWhole() bool {
	picks := func(name string) bool { return flag.Lookup(name).Value.String() != "" }
	return !testing.Short() && !slices.ContainsFunc([]string{"test.run", "test.skip", "test.list"}, picks)
}
