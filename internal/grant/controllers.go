package grant

// The policies here are for controllers that AWS publishes no managed policy for.

const hostedZones = "route53:::hostedzone/*"

func autoScaler(string) []Statement {
	return []Statement{
		allow("autoscaling", `DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations
			DescribeScalingActivities DescribeTags SetDesiredCapacity TerminateInstanceInAutoScalingGroup`).
			and("ec2", "DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions GetInstanceTypesFromInstanceRequirements").
			and("eks", "DescribeNodegroup"),
	}
}

func externalDNS(partition string) []Statement {
	return []Statement{
		allow("route53", "ChangeResourceRecordSets").on(partition, hostedZones),
		allow("route53", "ListHostedZones ListResourceRecordSets ListTagsForResource ListTagsForResources"),
	}
}

func certManager(partition string) []Statement {
	return []Statement{
		allow("route53", "ChangeResourceRecordSets GetChange").on(partition, hostedZones, "route53:::change/*"),
		allow("route53", "ListHostedZonesByName ListResourceRecordSets"),
	}
}

// efsController may change only the access points that carry the driver's mark.
func efsController(string) []Statement {
	const mark = "efs.csi.aws.com/cluster"
	return []Statement{
		allow("elasticfilesystem", "DescribeAccessPoints DescribeFileSystems DescribeMountTargets").and("ec2", "DescribeAvailabilityZones"),
		allow("elasticfilesystem", "CreateAccessPoint TagResource").when("StringEquals", "aws:RequestTag/"+mark, "true"),
		allow("elasticfilesystem", "DeleteAccessPoint").when("StringEquals", "aws:ResourceTag/"+mark, "true"),
	}
}

func efs(string) []Statement {
	return []Statement{
		allow("elasticfilesystem", "*").and("ec2", `CreateNetworkInterface DeleteNetworkInterface DescribeNetworkInterfaceAttribute
			DescribeNetworkInterfaces DescribeSubnets ModifyNetworkInterfaceAttribute`),
	}
}

// fsx covers the service-linked roles of FSx itself and of its S3 data sources.
func fsx(partition string) []Statement {
	return []Statement{
		allow("fsx", "*"),
		allow("iam", "AttachRolePolicy CreateServiceLinkedRole PutRolePolicy").on(partition, "iam::*:role/aws-service-role/*fsx.amazonaws.com/*"),
	}
}

func xRay(string) []Statement {
	return []Statement{
		allow("xray", "GetSamplingRules GetSamplingStatisticSummaries GetSamplingTargets PutTelemetryRecords PutTraceSegments"),
	}
}

func appMesh(service string) func(string) []Statement {
	return func(string) []Statement { return []Statement{allow(service, "*")} }
}

// meshDiscovery lets a mesh register its services in Cloud Map, which keeps them in Route 53.
func meshDiscovery(string) []Statement {
	return []Statement{
		allow("servicediscovery", `CreateService DeleteService DeregisterInstance GetInstance GetInstancesHealthStatus GetOperation
			GetService ListInstances ListNamespaces ListServices RegisterInstance UpdateInstanceCustomHealthStatus`).
			and("route53", "ChangeResourceRecordSets CreateHealthCheck DeleteHealthCheck GetHealthCheck UpdateHealthCheck"),
	}
}

// loadBalancerController limits changes to load balancers, target groups and security groups to those that
// carry the controller's mark. Listeners, rules and targets are not marked, and it also opens the nodes' own groups.
func loadBalancerController(partition string) []Statement {
	const (
		elb       = "elasticloadbalancing"
		requested = "aws:RequestTag/elbv2.k8s.aws/cluster"
		marked    = "aws:ResourceTag/elbv2.k8s.aws/cluster"
		groups    = "ec2:*:*:security-group/*"
	)
	return []Statement{
		allow("iam", "CreateServiceLinkedRole").when("StringEquals", "iam:AWSServiceName", elb+".amazonaws.com"),

		allow(elb, "Describe*").
			and("ec2", `DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
				DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups
				DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs GetCoipPoolUsage GetSecurityGroupsForVpc`).
			and("acm", "DescribeCertificate ListCertificates").
			and("iam", "GetServerCertificate ListServerCertificates").
			and("cognito-idp", "DescribeUserPoolClient"),

		allow("wafv2", "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource ListWebACLs").
			and("waf-regional", "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource").
			and("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),

		allow("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"),
		allow("ec2", "CreateTags").on(partition, groups).having(requested).when("StringEquals", "ec2:CreateAction", "CreateSecurityGroup"),
		allow("ec2", "CreateTags DeleteSecurityGroup DeleteTags").on(partition, groups).having(marked),

		allow(elb, "CreateLoadBalancer CreateTargetGroup").having(requested),
		allow(elb, "AddTags").having(requested).having(elb + ":CreateAction"),
		allow(elb, `AddTags DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes
			ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes RemoveTags SetIpAddressType
			SetSecurityGroups SetSubnets`).having(marked),
		allow(elb, "AddTags RemoveTags").on(partition, elb+":*:*:listener/*", elb+":*:*:listener-rule/*"),
		allow(elb, `AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule DeregisterTargets ModifyListener
			ModifyRule RegisterTargets RemoveListenerCertificates SetRulePriorities SetWebAcl`),
	}
}
