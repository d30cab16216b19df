package gateway

import (
	"encoding/json"
	"errors"
	"regexp"

	"github.com/aws/smithy-go"
)

// Code is the error code that the caller got, or empty after a success.
func (c Call) Code() string {
	code, _ := Explain(c.Err)
	return code
}

// Explain splits a call's error, which may be nil, into a code and a message.
func Explain(err error) (code, message string) {
	if err == nil {
		return "", ""
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode(), api.ErrorMessage()
	}
	if network, ok := errors.AsType[networkError](err); ok {
		return string(network), err.Error()
	}
	return "NetworkError", err.Error()
}

// taskToken finds the sandbox's task tokens by their shape, because they are
// also stored as ordinary attributes of table items.
var taskToken = regexp.MustCompile(`TOKENSHAPE`)

// MarshalJSON gives the call as the control API lists it, without task tokens.
func (c Call) MarshalJSON() ([]byte, error) {
	input, err := json.Marshal(c.Input)
	if err != nil {
		return nil, err
	}
	code, message := Explain(c.Err)
	data, err := json.Marshal(struct {
		T       float64         `json:"t"`
		Caller  string          `json:"caller"`
		Call    string          `json:"call"`
		Input   json.RawMessage `json:"input"`
		Error   string          `json:"error"`
		Message string          `json:"message,omitempty"`
	}{c.At.Seconds(), c.Caller, c.Name, input, code, message})
	return taskToken.ReplaceAll(data, []byte("[task token]")), err
}
