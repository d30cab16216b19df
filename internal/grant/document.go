// Package grant says what the roles that Slipway makes for a cluster may do, and who may assume them.
package grant

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Document is an IAM policy.
type Document struct {
	Version   string
	Statement []Statement
}

// Statement is a rule of a permission policy, with Resource, or of a trust policy, with Principal.
type Statement struct {
	Effect    string
	Principal map[string]string `json:",omitempty"`
	Action    []string
	Resource  []string  `json:",omitempty"`
	Condition Condition `json:",omitempty"`
}

// Condition maps an operator to its keys and their values.
type Condition map[string]map[string]string

// JSON is compact, since IAM limits a policy's length.
func (d Document) JSON() string {
	data, err := json.Marshal(d)
	if err != nil {
		panic(fmt.Sprintf("grant: encode a document of strings: %v", err))
	}
	return string(data)
}

func document(statements ...Statement) string {
	return Document{Version: "2012-10-17", Statement: statements}.JSON()
}

// allow takes one service's actions, separated by white space, and grants them on every resource.
func allow(service, actions string) Statement {
	return Statement{Effect: "Allow", Resource: []string{"*"}}.and(service, actions)
}

func (s Statement) and(service, actions string) Statement {
	for action := range strings.FieldsSeq(actions) {
		s.Action = append(s.Action, service+":"+action)
	}
	return s
}

// on takes ARNs without their "arn:partition:".
func (s Statement) on(partition string, resources ...string) Statement {
	s.Resource = nil
	for _, resource := range resources {
		s.Resource = append(s.Resource, "arn:"+partition+":"+resource)
	}
	return s
}

func (s Statement) when(operator, key, value string) Statement {
	if s.Condition == nil {
		s.Condition = Condition{}
	}
	if s.Condition[operator] == nil {
		s.Condition[operator] = map[string]string{}
	}
	s.Condition[operator][key] = value
	return s
}

// having requires a condition key to be there, whatever its value.
func (s Statement) having(key string) Statement { return s.when("Null", key, "false") }
