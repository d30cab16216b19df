package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/resource"
	"github.com/slipway-eks/slipway/internal/step"
	"github.com/slipway-eks/slipway/internal/store"
)

// loan is how long the sweeper holds a cluster's lease at most. Its calls under
// the lease are cut off in half that time.
const loan = 2 * time.Minute

// sweepDuplicates judges what a repeated call left beside a live cluster's own
// resource. It reads a life only where the listing shows two of something.
func (r *run) sweepDuplicates(ctx context.Context, l *life, kinds []*resource.Kind) {
	var record *store.Life
	var readErr error
	for _, k := range kinds {
		listed := l.resources[k.Name]
		for _, res := range listed {
			if !mayRepeat(res) || len(twins(res, listed)) == 0 {
				continue
			}
			if record == nil {
				record, readErr = r.Store.Life(ctx, l.head)
			}
			f, err := facts{}, readErr
			if err == nil {
				f, err = r.duplicateFacts(ctx, record, k, res, listed)
			}
			switch {
			case err != nil:
				f.doubt = "it may be a duplicate, but a read failed: " + cloud.Describe(err)
			case f.original == "":
				continue
			case l.head.Lease != nil:
				f.doubt = "it duplicates " + f.original + ", but an operation is running on its cluster"
			}
			r.settle(ctx, l, k, res, f, func() error {
				return r.borrowing(ctx, l.head, func(ctx context.Context, h *store.Head) error { return r.removeDuplicate(ctx, h, k, res.ID) })
			})
		}
	}
}

// mayRepeat reports whether a resource is of a kind that has no fixed name or
// range, and whose use userOf can tell.
func mayRepeat(res resource.Resource) bool {
	switch res.Raw.(type) {
	case types.Vpc, types.InternetGateway, types.Address, types.RouteTable, types.NatGateway:
		return true
	}
	return false
}

// twins are the others of a listing that may serve the same purpose.
func twins(res resource.Resource, listed []resource.Resource) []resource.Resource {
	return slices.DeleteFunc(slices.Clone(listed), func(other resource.Resource) bool {
		return other.ID == res.ID || res.Name() != "" && other.Name() != res.Name()
	})
}

// duplicateFacts names an original only if the record holds that one's ID, and
// nowhere this one's.
func (r *run) duplicateFacts(ctx context.Context, record *store.Life, k *resource.Kind, res resource.Resource, listed []resource.Resource) (f facts, err error) {
	if slices.ContainsFunc(record.Entries(k.Name), func(e store.Entry) bool { return e.ID == res.ID && e.State == store.Made }) {
		return f, nil
	}
	for _, twin := range twins(res, listed) {
		if record.ID(k.Name, twin.Name()) == twin.ID {
			f.original = twin.ID
		}
	}
	if f.original != "" {
		f.user, err = r.userOf(ctx, res)
	}
	return f, errors.Join(err, record.Err())
}

// userOf names something that uses a resource, or is empty. Whatever else may
// be in a VPC makes EC2 refuse its deletion.
func (r *run) userOf(ctx context.Context, res resource.Resource) (string, error) {
	var users []string
	var err error
	switch raw := res.Raw.(type) {
	case types.Vpc:
		pages := ec2.NewDescribeSubnetsPaginator(r.EC2, &ec2.DescribeSubnetsInput{Filters: []types.Filter{resource.EC2Filter("vpc-id", res.ID)}})
		users, err = cloud.All(ctx, pages, func(p *ec2.DescribeSubnetsOutput) []string {
			return firstID(p.Subnets, func(s types.Subnet) *string { return s.SubnetId })
		})
	case types.NatGateway:
		filter := resource.EC2Filter("route.nat-gateway-id", res.ID)
		pages := ec2.NewDescribeRouteTablesPaginator(r.EC2, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{filter}})
		users, err = cloud.All(ctx, pages, func(p *ec2.DescribeRouteTablesOutput) []string {
			return firstID(p.RouteTables, func(t types.RouteTable) *string { return t.RouteTableId })
		})
	case types.InternetGateway:
		users = firstID(raw.Attachments, func(a types.InternetGatewayAttachment) *string { return a.VpcId })
	case types.RouteTable:
		users = firstID(raw.Associations, func(a types.RouteTableAssociation) *string { return a.RouteTableAssociationId })
	case types.Address:
		return aws.ToString(raw.AssociationId), nil
	}
	if len(users) == 0 {
		return "", err
	}
	return users[0], err
}

func firstID[T any](list []T, id func(T) *string) []string {
	if len(list) == 0 {
		return nil
	}
	return []string{aws.ToString(id(list[0]))}
}

// removeDuplicate judges again from fresh reads, now that nothing else can
// change the cluster.
func (r *run) removeDuplicate(ctx context.Context, h *store.Head, k *resource.Kind, id string) error {
	record, err := r.Store.Life(ctx, h)
	if err != nil {
		return err
	}
	listed, err := k.Find(ctx, r.Account, resource.Scope{Installation: r.installation.ID, UID: h.UID, Cluster: h.Name})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(listed, func(res resource.Resource) bool { return res.ID == id }); i >= 0 {
		f, err := r.duplicateFacts(ctx, record, k, listed[i], listed)
		if err != nil {
			return err
		}
		if _, kept := listed[i].Tags[resource.TagKeep]; !kept && f.original != "" && f.user == "" {
			return k.Remove(ctx, r.Account, listed[i])
		}
	}
	return &step.Wait{Reason: "another look, since it has changed"}
}

// borrowing runs do under the cluster's lease, if that is free and the cluster
// is as it was judged. A request that comes meanwhile starts on its return.
func (r *run) borrowing(ctx context.Context, judged *store.Head, do func(context.Context, *store.Head) error) error {
	h, err := r.Store.Update(ctx, judged.Name, func(d *store.Draft) error {
		if !sameRequest(d.Head, judged) || d.Lease != nil {
			return &step.Wait{Reason: "its cluster's operation to end"}
		}
		d.Borrow(r.Env.Now().Add(loan))
		return nil
	})
	if err != nil {
		return err
	}
	borrowed := h.Run()
	limited, cancel := context.WithTimeout(ctx, loan/2)
	defer cancel()
	err = do(limited, h)
	_, returnErr := r.dispatcher.Submit(ctx, h.Name, func(d *store.Draft) error {
		if !d.HeldBy(borrowed) {
			return store.Unchanged
		}
		d.Return()
		return nil
	})
	if returnErr != nil {
		r.problem("give back the lease of "+h.Name+", which runs out by itself", returnErr)
	}
	return err
}

func sameRequest(a, b *store.Head) bool { return a.UID == b.UID && a.Request == b.Request }
