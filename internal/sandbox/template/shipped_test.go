package template_test

import (
	"testing"

	"github.com/slipway-eks/slipway"
	"github.com/slipway-eks/slipway/internal/sandbox/asl"
	"github.com/slipway-eks/slipway/internal/sandbox/pattern"
	"github.com/slipway-eks/slipway/internal/sandbox/template"
)

func TestTheShippedTemplateResolves(t *testing.T) {
	shipped, err := template.Load(slipway.Files)
	if err != nil {
		t.Fatal(err)
	}
	for name, parameters := range map[string]map[string]string{
		"defaults": nil,
		"every option": {
			"PermissionsBoundary": "arn:aws:iam::111122223333:policy/limit", "RequireBoundary": "true",
			"PassableRoles":     "arn:aws:iam::111122223333:role/a,arn:aws:iam::111122223333:role/b-*",
			"KubernetesSubnets": "subnet-1,subnet-2", "KubernetesSecurityGroups": "sg-1",
			"ExistingTable": "kept", "OwnerStack": "first", "AlarmEmail": "oncall@example.com",
		},
	} {
		stack, err := shipped.Resolve(template.Deployment{
			Name: "slipway", Partition: "aws", Region: "us-west-2", Account: "111122223333", URLSuffix: "amazonaws.com", Parameters: parameters,
		})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, m := range stack.Machines {
			if _, err := asl.Parse([]byte(m.Definition)); err != nil {
				t.Errorf("%s: %s: %v", name, m.LogicalID, err)
			}
		}
		for _, r := range stack.Rules {
			if r.Pattern == nil {
				continue
			}
			if _, err := pattern.Compile(r.Pattern); err != nil {
				t.Errorf("%s: %s: %v", name, r.LogicalID, err)
			}
		}
	}
}
