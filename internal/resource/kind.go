package resource

import (
	"context"
	"slices"
	"time"

	"github.com/slipway-eks/slipway/internal/step"
)

// Kind is how one kind of resource is found and removed. What it should look
// like is in the Part of the same file.
type Kind struct {
	// Name is the type in plans, reports and the store, such as "ec2:vpc".
	Name string
	// List returns every page of what the scope covers, or fails. It leaves
	// out what is already dead.
	List func(context.Context, *Account, Scope) ([]Resource, error)
	// Delete removes a resource, or begins to. It may return a *step.Wait.
	Delete func(context.Context, *Account, Resource) error
	// Retag sets some tags and removes others.
	Retag func(ctx context.Context, a *Account, r Resource, set map[string]string, remove []string) error
	// Wanted lists the names that the spec asks for. The rest are pruned.
	Wanted func(*Cluster) []string
	// Going, if set, says that deletion takes time, and how to wait for it.
	Going func(Resource) *step.Wait
	// Lags is set if a new resource can be missing from List for minutes.
	Lags bool
	// InCluster is set for what lives inside an EKS cluster. It can be listed
	// only for one cluster, and only after proving that cluster ours.
	InCluster bool
}

// Scope selects resources by owner.
type Scope struct {
	Installation string
	// UID and Cluster narrow it to one life. Without them it is the sweeper's
	// view of the whole installation.
	UID, Cluster string
	// Issuers are that life's OIDC issuers, if any is known.
	Issuers []string
	// Skip, if set, spares the call per resource that some services need to
	// show tags. It is asked with the uid or the ID, whichever the listing
	// reveals, and true leaves that resource out.
	Skip func(uidOrID string) bool
}

// Scope selects this life's resources.
func (c *Cluster) Scope() Scope {
	return Scope{Installation: c.Head.Installation, UID: c.Head.UID, Cluster: c.Head.Name, Issuers: c.Plane().Issuers()}
}

// Covers reports whether tags put a resource in the scope. An empty scope
// covers nothing.
func (s Scope) Covers(tags map[string]string) bool {
	return s.Installation != "" && tags[TagInstallation] == s.Installation &&
		tags[TagUID] != "" && (s.UID == "" || tags[TagUID] == s.UID)
}

func (s Scope) skips(uidOrID string) bool { return s.Skip != nil && s.Skip(uidOrID) }

// Resource is one thing in AWS.
type Resource struct {
	// ID is what the kind's entries store.
	ID   string
	Tags map[string]string
	// Created is zero where AWS does not say.
	Created time.Time
	// Deleting is set once deletion has begun.
	Deleting bool
	// Raw is the SDK's description, for the kind's own use.
	Raw any
}

// Name is the resource's name within its cluster and kind.
func (r Resource) Name() string { return r.Tags[TagName] }

// Find lists a kind for a scope. Whatever the service's filters let through,
// only resources whose tags prove the ownership come back.
func (k *Kind) Find(ctx context.Context, a *Account, s Scope) ([]Resource, error) {
	all, err := k.List(ctx, a, s)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(r Resource) bool { return !s.Covers(r.Tags) }), nil
}

// Find lists this life's resources of a kind. It asks nothing where nothing
// can exist: no attempt is made before its entry is stored.
func (c *Cluster) Find(ctx context.Context, k *Kind) ([]Resource, error) {
	if !c.Life.Attempted(k.Name) {
		return nil, c.Life.Err()
	}
	return k.Find(ctx, c.Account, c.Scope())
}
