package ekssim

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

// Insight is a finding about a cluster's readiness for an upgrade.
type Insight struct {
	Name, Reason, Recommendation string
	// Version is the minor that it warns of; the cluster's next if empty.
	Version string
	Status  types.InsightStatusValue
}

// SetInsight adds an insight to a cluster, or replaces the one of its name.
func (s *Service) SetInsight(clusterName string, in Insight) error {
	c, err := s.find(&clusterName)
	if err != nil {
		return err
	}
	if in.Version == "" {
		in.Version = version(minor(*c.Version) + 1)
	}
	c.insights = append(slices.DeleteFunc(c.insights, func(old types.Insight) bool { return *old.Name == in.Name }), types.Insight{
		Id: new(s.account.NewUUID()), Name: &in.Name, Category: types.CategoryUpgradeReadiness, KubernetesVersion: &in.Version,
		Description: &in.Name, Recommendation: &in.Recommendation, InsightStatus: &types.InsightStatus{Status: in.Status, Reason: &in.Reason},
		LastRefreshTime: new(s.account.Now()), LastTransitionTime: new(s.account.Now()),
	})
	return nil
}

func (s *Service) listInsights(caller *service.Caller, in *eks.ListInsightsInput) (*eks.ListInsightsOutput, error) {
	c, err := s.cluster(caller, "ListInsights", in.ClusterName, nil)
	if err != nil {
		return nil, err
	}
	var all []types.InsightSummary
	filter := value(in.Filter)
	for _, i := range c.insights {
		if matches(filter.Categories, i.Category) && matches(filter.KubernetesVersions, *i.KubernetesVersion) && matches(filter.Statuses, i.InsightStatus.Status) {
			all = append(all, types.InsightSummary{
				Id: i.Id, Name: i.Name, Category: i.Category, KubernetesVersion: i.KubernetesVersion, Description: i.Description,
				InsightStatus: i.InsightStatus, LastRefreshTime: i.LastRefreshTime, LastTransitionTime: i.LastTransitionTime,
			})
		}
	}
	items, next, err := page(s, all, in.NextToken, in.MaxResults)
	return &eks.ListInsightsOutput{Insights: items, NextToken: next}, err
}

func (s *Service) describeInsight(caller *service.Caller, in *eks.DescribeInsightInput) (*eks.DescribeInsightOutput, error) {
	c, err := s.cluster(caller, "DescribeInsight", in.ClusterName, nil)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(c.insights, func(i types.Insight) bool { return *i.Id == aws.ToString(in.Id) })
	if at < 0 {
		return nil, notFound("No insight found for ID: %s", aws.ToString(in.Id))
	}
	return &eks.DescribeInsightOutput{Insight: &c.insights[at]}, nil
}
