package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/spec"
	"github.com/slipway-eks/slipway/internal/step"
)

const problemType = "application/problem+json"

// The codes that a client acts on.
const (
	ClusterNotFound      = "ClusterNotFound"
	ConfirmationRequired = "ConfirmationRequired"
)

// Problem is an error in the form of RFC 9457.
type Problem struct {
	Type   string       `json:"type"`
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Detail string       `json:"detail"`
	Code   string       `json:"code" doc:"Slipway's or AWS's name for the problem."`
	Errors []spec.Fault `json:"errors" nullable:"false" doc:"Every fault in the input."`
}

func (p *Problem) Error() string {
	if len(p.Errors) == 0 {
		return p.Detail
	}
	return p.Detail + "\n" + spec.Faults(p.Errors).Error()
}

// GetStatus and ContentType are how huma recognises a problem.
func (p *Problem) GetStatus() int            { return p.Status }
func (p *Problem) ContentType(string) string { return problemType }

func refuse(status int, code, format string, args ...any) *Problem {
	return &Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status,
		Code: code, Detail: fmt.Sprintf(format, args...), Errors: []spec.Fault{},
	}
}

func (p *Problem) with(faults ...spec.Fault) *Problem {
	p.Errors = append(p.Errors, faults...)
	return p
}

func notFound(name string) *Problem {
	return refuse(http.StatusNotFound, ClusterNotFound, "there is no cluster named %s in this stack; `slipway list` shows those there are", name)
}

func invalid(faults spec.Faults) *Problem {
	return refuse(http.StatusUnprocessableEntity, "InvalidSpec", "the spec is refused, and nothing was stored").with(faults...)
}

// asProblem explains an error that is no fault of the caller's.
func asProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	wait, failure := cloud.Explain(err)
	switch {
	case wait != nil:
		return refuse(http.StatusServiceUnavailable, "Busy", "Slipway is %v. Repeat the request later.", wait)
	case failure.Class == step.Transient:
		return refuse(http.StatusServiceUnavailable, failure.Code, "%s Repeat the request.", sentence(failure.Message))
	case failure.Class == step.Invalid:
		return refuse(http.StatusInternalServerError, failure.Code, "%s", failure.Message)
	}
	return refuse(http.StatusBadGateway, failure.Code, "%s", withCure(*failure))
}

// restateProblem gives huma's own refusals the shape of Slipway's.
func restateProblem(_ huma.Context, _ string, v any) (any, error) {
	model, ok := v.(*huma.ErrorModel)
	if !ok {
		return v, nil
	}
	if model.Status == http.StatusRequestEntityTooLarge {
		return refuse(model.Status, "TooLarge", "the body is larger than %d KiB; move long scripts and policies out of it", spec.MaxBody>>10), nil
	}
	p := refuse(model.Status, "InvalidRequest", "%s", model.Detail)
	for _, e := range model.Errors {
		if e != nil {
			p = p.with(spec.Fault{Field: e.Location, Message: e.Message})
		}
	}
	return p, nil
}

func problemResponse(api huma.API) *huma.Response {
	schema := api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")
	return &huma.Response{Description: "A refusal or failure", Content: map[string]*huma.MediaType{problemType: {Schema: schema}}}
}
