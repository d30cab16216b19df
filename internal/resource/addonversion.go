package resource

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/slipway-eks/slipway/internal/cloud"
	"github.com/slipway-eks/slipway/internal/spec"
	"github.com/slipway-eks/slipway/internal/step"
)

const latest = "latest"

// offer is the versions of one add-on that fit one Kubernetes version.
type offer struct {
	// versions run from oldest to newest.
	versions []string
	standard string
}

func (c *Cluster) addonOffer(ctx context.Context, name string, k8s spec.Version) (offer, error) {
	pages := eks.NewDescribeAddonVersionsPaginator(c.EKS, &eks.DescribeAddonVersionsInput{AddonName: &name, KubernetesVersion: new(k8s.String())})
	addons, err := cloud.All(ctx, pages, func(p *eks.DescribeAddonVersionsOutput) []types.AddonInfo { return p.Addons })
	var o offer
	for _, addon := range addons {
		for _, v := range addon.AddonVersions {
			o.versions = append(o.versions, str(v.AddonVersion))
			if slices.ContainsFunc(v.Compatibilities, func(c types.Compatibility) bool { return c.DefaultVersion && str(c.ClusterVersion) == k8s.String() }) {
				o.standard = str(v.AddonVersion)
			}
		}
	}
	slices.SortFunc(o.versions, compareReleases)
	return o, err
}

// choose picks the version for a spec's wish, or "" if none fits. Live is the
// installed version, if any. Nothing moves back, or on without a reason.
func (o offer) choose(wish, live string) string {
	fits := slices.Contains(o.versions, live)
	switch {
	case len(o.versions) == 0:
		return ""
	case wish == latest || wish == "" && o.standard == "" && !fits:
		return o.versions[len(o.versions)-1]
	case wish == "" && fits && compareReleases(live, o.standard) > 0:
		return live
	case wish == "":
		return o.standard
	case fits && strings.Contains(live, wish):
		return live
	}
	for _, v := range slices.Backward(o.versions) {
		if strings.Contains(v, wish) {
			return v
		}
	}
	return ""
}

// addonVersion is the version that an add-on would be installed at.
func (c *Cluster) addonVersion(ctx context.Context, a *spec.Addon) (string, error) {
	return c.addonVersionFrom(ctx, a, "")
}

func (c *Cluster) addonVersionFrom(ctx context.Context, a *spec.Addon, live string) (string, error) {
	if plane := c.Plane(); a.Version == "" && live != "" && plane.Settled == plane.Version {
		return live, nil // with no version given, it moves only with a hop
	}
	o, err := c.addonOffer(ctx, a.Name, c.Version())
	if err != nil {
		return "", err
	}
	version := o.choose(a.Version, live)
	if version == "" && c.Version() < c.Target() {
		version = o.choose("", live) // the pin is for the end of the upgrade
	}
	if version == "" {
		return "", misfit(step.Invalid, a, c.Version(), o)
	}
	return version, nil
}

// checkAddonsFit stops a hop that would leave an add-on with no version. A pin
// may skip the versions in between if it fits the last.
func (c *Cluster) checkAddonsFit(ctx context.Context, next spec.Version) error {
	for i := range c.Spec.Addons {
		a := &c.Spec.Addons[i]
		o, err := c.addonOffer(ctx, a.Name, next)
		if err != nil {
			return err
		}
		if o.choose(a.Version, "") != "" {
			continue
		}
		last, err := c.addonOffer(ctx, a.Name, c.Target())
		if err != nil {
			return err
		}
		if len(o.versions) == 0 || last.choose(a.Version, "") == "" {
			return misfit(step.Blocked, a, next, o)
		}
	}
	return nil
}

func misfit(class step.Class, a *spec.Addon, k8s spec.Version, o offer) error {
	if len(o.versions) == 0 {
		return step.Fail(class, "AddonIncompatible", "Check its name with `aws eks describe-addon-versions`, or remove it from addons.",
			"EKS has no add-on %s for Kubernetes %s", a.Name, k8s)
	}
	return step.Fail(class, "AddonIncompatible", "Pin a version that fits, such as "+o.choose("", "")+", or remove the pin.",
		"add-on %s is pinned to %s, which does not fit Kubernetes %s", a.Name, a.Version, k8s)
}
