package api

import (
	"time"

	"github.com/slipway-eks/slipway/internal/plan"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

// Cluster is a record as callers see it.
type Cluster struct {
	Name   string      `json:"name"`
	UID    string      `json:"uid" doc:"New for every life of the name."`
	Region string      `json:"region"`
	Phase  store.Phase `json:"phase" enum:"Creating,Updating,Ready,Failed,Cancelled,Deleting,Deleted,Releasing,Released"`
	Goal   store.Goal  `json:"goal" enum:"apply,cancel,delete,release" doc:"What the last accepted request asked for."`

	Generation         int64 `json:"generation" doc:"Rises with every changed spec."`
	ObservedGeneration int64 `json:"observedGeneration"`
	Request            int64 `json:"request" doc:"Rises with every accepted request."`
	ObservedRequest    int64 `json:"observedRequest" doc:"A request is finished when this reaches it."`

	Version    string         `json:"version" doc:"The control plane's confirmed Kubernetes version."`
	Endpoint   string         `json:"endpoint"`
	Outputs    store.Outputs  `json:"outputs"`
	WaitingFor []string       `json:"waitingFor" nullable:"false"`
	Warnings   []string       `json:"warnings" nullable:"false"`
	Error      *step.Failure  `json:"error,omitempty" doc:"The first failure. Its message goes on to the cure and the other failures."`
	Errors     []step.Failure `json:"errors" nullable:"false"`
	Steps      []Step         `json:"steps" nullable:"false" doc:"Of the running or last operation. Only a GET of one cluster fills in steps and waitingFor."`

	DeletionProtection bool       `json:"deletionProtection"`
	CreatedAt          time.Time  `json:"createdAt"`
	RequestedAt        time.Time  `json:"requestedAt"`
	FinishedAt         *time.Time `json:"finishedAt,omitempty" doc:"Absent while a request is unfinished."`
	ExpiresAt          *time.Time `json:"expiresAt,omitempty"`
	Now                time.Time  `json:"now" doc:"The server's clock."`

	Execution    string `json:"execution,omitempty" doc:"The ARN of the running or last execution."`
	ExecutionURL string `json:"executionUrl,omitempty" doc:"Its page in the AWS console."`
}

// Pending reports whether the last accepted request is unfinished.
func (c *Cluster) Pending() bool { return c.ObservedRequest < c.Request }

// Ended reports whether this is a tombstone.
func (c *Cluster) Ended() bool { return (&store.Head{Phase: c.Phase}).Ended() }

// Step is where one step of an operation stands.
type Step struct {
	Step    string          `json:"step"`
	Group   string          `json:"group,omitempty"`
	State   store.EventType `json:"state" enum:"done,waiting,retrying,failed"`
	Started time.Time       `json:"started"`
	Updated time.Time       `json:"updated"`
	Reason  string          `json:"reason,omitempty" doc:"What it waits for, or why it failed."`
	Percent *int            `json:"percent,omitempty" doc:"The progress of a roll."`
}

// Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items" nullable:"false"`
	Next  string `json:"next" doc:"The cursor of the next page. Empty on the last."`
}

// Plan is what a PUT of the same body would do.
type Plan struct {
	Changes    []plan.Change `json:"changes" nullable:"false"`
	Warnings   []string      `json:"warnings" nullable:"false"`
	Confirm    []string      `json:"confirm" nullable:"false" doc:"Why the PUT would need ?confirm=true."`
	Generation int64         `json:"generation" doc:"What the plan starts from, for If-Match. Zero for a new cluster."`
}

// NodeGroups lists a cluster's groups.
type NodeGroups struct {
	Items    []NodeGroup `json:"items" nullable:"false"`
	Warnings []string    `json:"warnings" nullable:"false"`
}

// NodeGroup is a group with its image beside the newest.
type NodeGroup struct {
	Name             string     `json:"name"`
	Managed          bool       `json:"managed"`
	Nodegroup        string     `json:"nodegroup,omitempty" doc:"EKS's name for a managed group."`
	AutoScalingGroup string     `json:"autoScalingGroup,omitempty"`
	Ready            bool       `json:"ready" doc:"Its first nodes have joined."`
	Version          string     `json:"version" doc:"The Kubernetes version of image."`
	Release          string     `json:"release,omitempty"`
	Image            string     `json:"image" doc:"The AMI that the nodes are to run."`
	RunningImage     string     `json:"runningImage" doc:"The AMI of the last creation or roll that finished."`
	NewestImage      string     `json:"newestImage" doc:"AWS's newest AMI of the same kind and version. Empty for an image of your own."`
	Held             []HeldNode `json:"held" nullable:"false" doc:"Leaving instances that are still draining, or were retained when their drain timed out."`
}

// HeldNode is an instance that stays until its pods have gone.
type HeldNode struct {
	Instance string          `json:"instance"`
	State    store.NodeState `json:"state" enum:"draining,retained"`
	Reason   string          `json:"reason"`
	Since    time.Time       `json:"since"`
}

// orEmpty keeps a list from being null on the wire.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
