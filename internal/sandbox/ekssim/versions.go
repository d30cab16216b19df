package ekssim

import (
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
	"github.com/slipway-eks/slipway/internal/sandbox/sim"
)

const (
	oldestMinor, defaultMinor, newestMinor = 30, 34, 35
	// maxSkew is how many minors a kubelet may trail its control plane.
	maxSkew         = 3
	platformVersion = "eks.1"
)

// minor reads a version such as "1.34", and is zero for anything else.
func minor(v string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(v, "1."))
	if v != version(n) {
		return 0
	}
	return n
}

func version(minor int) string { return "1." + strconv.Itoa(minor) }

func checkVersion(v string) error {
	if m := minor(v); m < oldestMinor || m > newestMinor {
		return invalid("unsupported Kubernetes version %s", v)
	}
	return nil
}

// versionInfo spaces releases four months apart, with fourteen months of
// standard support and twelve of extended support each.
func versionInfo(m int) types.ClusterVersionInformation {
	released := time.Date(2024, time.Month(4+4*(m-oldestMinor)), 15, 0, 0, 0, 0, time.UTC)
	info := types.ClusterVersionInformation{
		ClusterType: new("eks"), ClusterVersion: new(version(m)), KubernetesPatchVersion: new(version(m) + ".2"),
		DefaultPlatformVersion: new(platformVersion), DefaultVersion: m == defaultMinor, ReleaseDate: &released,
		EndOfStandardSupportDate: new(released.AddDate(0, 14, 0)), EndOfExtendedSupportDate: new(released.AddDate(0, 26, 0)),
		VersionStatus: types.VersionStatusStandardSupport,
	}
	if info.EndOfStandardSupportDate.Before(sim.Start) {
		info.VersionStatus = types.VersionStatusExtendedSupport
	}
	return info
}

func checkSupport(v string, policy types.SupportType) error {
	if policy == types.SupportTypeStandard && versionInfo(minor(v)).VersionStatus != types.VersionStatusStandardSupport {
		return invalid("Kubernetes version %s is only supported by EXTENDED support", v)
	}
	return checkEnum("supportType", policy)
}

func (s *Service) describeClusterVersions(caller *service.Caller, in *eks.DescribeClusterVersionsInput) (*eks.DescribeClusterVersionsOutput, error) {
	if err := s.authorize(caller, "DescribeClusterVersions", "*", nil); err != nil {
		return nil, err
	}
	var all []types.ClusterVersionInformation
	for m := newestMinor; m >= oldestMinor; m-- {
		info := versionInfo(m)
		if matches(in.ClusterVersions, version(m)) && (info.DefaultVersion || !aws.ToBool(in.DefaultOnly)) &&
			(in.VersionStatus == "" || in.VersionStatus == info.VersionStatus) && (in.ClusterType == nil || *in.ClusterType == "eks") {
			all = append(all, info)
		}
	}
	items, next, err := page(s, all, in.NextToken, in.MaxResults)
	return &eks.DescribeClusterVersionsOutput{ClusterVersions: items, NextToken: next}, err
}
