package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/slipway-eks/slipway/internal/cloud"
)

func TestStacksAreSeparateAndChangeInPlace(t *testing.T) {
	s := start(t, func(_ context.Context, env cloud.Env, _ json.RawMessage) (any, error) {
		return env.Getenv("GREETING"), nil
	})
	second, err := s.Deploy("second", map[string]string{"Greeting": "hi"})
	check(t, err)
	equal(t, "first", string(invoke(t, s.Stack).Reply), `"hello"`)
	equal(t, "second", string(invoke(t, second).Reply), `"hi"`)
	equal(t, "one table", s.Table() == second.Table(), false)

	check(t, s.Update(map[string]string{"Greeting": "hey"}))
	contains(t, fmt.Sprint(s.Update(map[string]string{"Nope": ""})), "no parameter")
	equal(t, "updated", string(invoke(t, s.Stack).Reply), `"hey"`)
	equal(t, "output", s.Outputs["Greeting"], "hey")

	_, err = s.Deploy("second", nil)
	contains(t, fmt.Sprint(err), "exists already")
	all := results(s)
	s.Advance(25 * time.Hour)
	equal(t, "scheduled runs", len(*all), 2)
	equal(t, "inventory", len(s.Inventory()), 0)
}

func TestARemovedStackLeavesOnlyItsTable(t *testing.T) {
	s := start(t, waiter(new("")))
	invoke(t, s.Stack)
	check(t, s.Remove())
	all := results(s)
	emit(s, "Poke", 1)
	s.Advance(48 * time.Hour)
	equal(t, "invocations", len(*all), 0)
	status, _ := request(t, s.Client(), "GET", "/things/a", "")
	equal(t, "status", status, 404)

	again, err := s.Deploy("slipway", nil)
	check(t, err)
	equal(t, "items in the new stack's table", len(s.DynamoDB.Dump(again.Table())), 0)
	check(t, s.RestoreTable("restored"))
	equal(t, "items restored", len(s.DynamoDB.Dump("restored")), 1)
	check(t, again.Update(map[string]string{"ExistingTable": "restored"}))
	equal(t, "table in use", envOf(t, again).Getenv("TABLE"), "restored")
}
