package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/sandbox"
)

func TestTheAPISendsPayloadsOfFormatTwo(t *testing.T) {
	var got events.APIGatewayV2HTTPRequest
	s := start(t, func(_ context.Context, _ cloud.Env, payload json.RawMessage) (any, error) {
		got = events.APIGatewayV2HTTPRequest{}
		return events.APIGatewayV2HTTPResponse{StatusCode: 202, Body: "b2s=", IsBase64Encoded: true}, json.Unmarshal(payload, &got)
	})
	status, body := request(t, s.Client(), "PUT", "/things/a?x=1&x=2", "ok")
	equal(t, "reply", fmt.Sprint(status, body), "202ok")
	equal(t, "time", s.Account.Elapsed(), 50*time.Millisecond)
	equal(t, "request", fmt.Sprintln(got.RouteKey, got.PathParameters, got.QueryStringParameters, got.Body, got.IsBase64Encoded),
		"ANY /things/{name} map[name:a] map[x:1,2] b2s= true\n")
	contains(t, got.RequestContext.Authorizer.IAM.UserARN, ":sts::111122223333:assumed-role/AWSReservedSSO_")

	for path, want := range map[string]string{"/things/special": "GET /things/special", "/files/a/b": "GET /files/{path+}"} {
		request(t, s.Client(), "GET", path, "")
		equal(t, "route", got.RouteKey, want)
	}
}

func TestAPIGatewaysOwnAnswers(t *testing.T) {
	s := start(t, func(ctx context.Context, env cloud.Env, payload json.RawMessage) (any, error) {
		for strings.Contains(string(payload), "ci-slow") {
			_, _ = createVPC(ctx, env, nil)
		}
		return createVPC(ctx, env, nil)
	})
	reader, err := s.Holder("Reader")
	check(t, err)
	answers := func(method, path string, want int) {
		t.Helper()
		status, _ := request(t, s.ClientAs(reader), method, path, "")
		equal(t, method+" "+path, status, want)
	}
	answers("GET", "/things/ci-1", 200)
	answers("GET", "/things/prod", 403)
	answers("DELETE", "/things/ci-1", 403)
	answers("GET", "/things/ci-1/more", 404)
	answers("POST", "/files/a", 404)
	status, _ := request(t, s.Client(), "PUT", "/things/a", strings.Repeat("x", 5<<20))
	equal(t, "a body too large for Lambda", status, 413)
	equal(t, "invocations", vpcs(s), 1)

	check(t, s.AddFault(sandbox.Fault{Call: "*", Error: "AccessDenied"}))
	answers("GET", "/things/ci-1", 500)
	before := s.Account.Elapsed()
	answers("GET", "/things/ci-slow", 503)
	equal(t, "time to give up", s.Account.Elapsed()-before, 30*time.Second)
	equal(t, "still running", s.Lambda.Running(), 1)
}

func TestControlRoutes(t *testing.T) {
	s := start(t, createVPC)
	emit(s, "Poke", 1)
	for _, c := range [][4]string{
		{"GET", "calls", "", "[]"},
		{"POST", "faults", `{"call":"ec2.CreateVpc","error":"Crash","when":"after","times":0}`, "{}"},
		{"POST", "advance", `{"seconds":900,"untilCall":"ec2.CreateVpc"}`, `{"now":1.1,"reached":true}`},
		{"GET", "inventory", "", `"type":"ec2:vpc"`},
		{"GET", "calls", "", `[{"t":1.1,"caller":"Work","call":"ec2.CreateVpc","input":{`},
		{"GET", "calls", "", `"error":"Crash"`},
		{"GET", "events", "", `"t":0,"source":"test","detailType":"Poke"`},
		{"POST", "aws/ec2/CreateVpc", `{"CidrBlock":"10.9.0.0/16"}`, `"CidrBlock":"10.9.0.0/16"`},
		{"GET", "calls", "", `"caller":"outside"`},
		{"DELETE", "faults", "", "{}"},
		{"POST", "advance", `{"seconds":900,"untilCall":"ec2.CreateVcp"}`, `{"now":901.1,"reached":false,"warning":`},
		{"GET", "dead-letters", "", "[]"},
		{"GET", "executions", "", "[]"},
		{"PUT", "events", `{"drop":1}`, `"drop":1`},
		{"POST", "images", `{"broken":true}`, `"date":"20`},
		{"POST", "failures", `{"call":"eks.UpdateClusterVersion"}`, "{}"},
	} {
		status, body := request(t, s.Client(), c[0], "/_sandbox/"+c[1], c[2])
		equal(t, c[1], status, 200)
		contains(t, body, c[3])
	}
	emit(s, "Poke", 2)
	s.Advance(time.Minute)
	equal(t, "delivered", s.Events()[1].Delivered, false)
}

func TestBadControlInputChangesNothing(t *testing.T) {
	s := start(t, createVPC)
	for _, c := range [][4]string{
		{"POST", "advance", ``, "seconds: say how long"},
		{"POST", "advance", `{"seconds":-1}`, "seconds: -1"},
		{"POST", "advance", `{"seconds":1e300}`, "must be from 0"},
		{"POST", "advance", `{"seconds":"1"}`, "seconds: expected"},
		{"POST", "advance", `{"seconds":1,"until":"x"}`, "unknown field"},
		{"POST", "advance", `{"seconds":1} {}`, "more follows"},
		{"POST", "advance", `{"seconds":1,"untilCall":"CreateVpc"}`, "untilCall:"},
		{"POST", "faults", `{"error":"Crash"}`, "call:"},
		{"POST", "faults", `{"call":"*.CreateVpc","error":"Crash"}`, "call:"},
		{"POST", "faults", `{"call":"ec2","error":"Crash"}`, "call:"},
		{"POST", "faults", `{"call":"*"}`, "error:"},
		{"POST", "faults", `{"call":"*","error":"Crash","when":"during"}`, "when:"},
		{"POST", "faults", `{"call":"*","error":"Crash","times":-1}`, "times:"},
		{"PUT", "events", `{"drop":50}`, "drop:"},
		{"PUT", "events", `{"drop":1,"delaySeconds":-3}`, "delaySeconds:"},
		{"POST", "aws/s3/ListBuckets", `{}`, "SandboxNotModelled"},
		{"POST", "aws/ec2/CreateVpc", `{"Cidr":"x"}`, "unknown field"},
		{"POST", "aws/ec2/DeleteVpc", `{"VpcId":"vpc-0123456789abcdef0"}`, `"code":"InvalidVpcID.NotFound"`},
		{"POST", "aws/lambda/Invoke", `{"InvocationType":"Event"}`, "MissingParameter"},
		{"POST", "workloads", `{"cluster":"none","name":"web"}`, "cluster:"},
		{"POST", "failures", `{"call":"ec2.CreateVpc"}`, "call:"},
		{"POST", "insights", `{"cluster":"none","name":"x","status":"BAD"}`, "status:"},
	} {
		status, body := request(t, s.Client(), c[0], "/_sandbox/"+c[1], c[2])
		equal(t, c[2], status, 400)
		contains(t, body, c[3])
	}
	equal(t, "time", s.Account.Elapsed(), 0)
	emit(s, "Poke", 1)
	s.Advance(time.Minute)
	equal(t, "VPCs", vpcs(s), 1)
}

func TestNoOperationFallsOverOnAnEmptyInput(t *testing.T) {
	s := start(t, echo)
	for _, name := range s.Gateway.Operations() {
		status, body := request(t, s.Client(), "POST", "/_sandbox/aws/"+strings.Replace(name, ".", "/", 1), "{}")
		if status != 200 && status != 400 {
			t.Errorf("%s: %d %s", name, status, body)
		}
	}
}

func TestWebPagesAreTurnedAway(t *testing.T) {
	handler := start(t, echo).Handler()
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{"127.0.0.1:80", "", 200},
		{"[::1]:80", "", 200},
		{"localhost:80", "http://localhost:80", 200},
		{"rebound.invalid:80", "", 403},
		{"127.0.0.1:80", "http://page.invalid", 403},
		{"127.0.0.1:80", "null", 403},
	} {
		r, w := httptest.NewRequest("GET", "/_sandbox/calls", nil), httptest.NewRecorder()
		r.Host = c.host
		r.Header.Set("Origin", c.origin)
		handler.ServeHTTP(w, r)
		equal(t, c.host+" "+c.origin, w.Code, c.want)
	}
	_, err := sandbox.Listen("sandbox.invalid:0")
	contains(t, fmt.Sprint(err), "not a loopback address")
}

func TestServingPacesTheClockUnderConcurrentRequests(t *testing.T) {
	s := start(t, createVPC)
	listener, err := sandbox.Listen("127.0.0.1:0")
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener, 3600) }()

	var clients sync.WaitGroup
	for range 20 {
		clients.Go(func() {
			response, err := http.Get("http://" + listener.Addr().String() + "/things/a")
			if err != nil {
				t.Error(err)
				return
			}
			contains(t, response.Header.Get("Date"), "Jan 2026")
			equal(t, "closing", response.Body.Close(), nil)
		})
	}
	clients.Wait()
	for elapsed := time.Duration(0); elapsed < time.Minute; time.Sleep(time.Millisecond) {
		s.Do(func() { elapsed = s.Account.Elapsed() })
	}
	stop()
	check(t, <-served)
	equal(t, "VPCs", vpcs(s), 20)
}
