package resource

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/store"
)

func TestChooseZones(t *testing.T) {
	all, both := []string{"d", "c", "b", "a"}, []string{"x", "y"}
	for name, tc := range map[string]struct {
		named   []string
		offered map[string][]string
		want    string
	}{
		"no instance types":          {nil, nil, "a b c"},
		"one zone lacks a type":      {nil, map[string][]string{"a": {"x"}, "b": both, "c": both, "d": both}, "b c d"},
		"only two have every type":   {nil, map[string][]string{"a": {"x"}, "b": both, "d": both}, "b d"},
		"EKS needs two all the same": {nil, map[string][]string{"c": both}, "a c"},
		"a group names its zone":     {[]string{"d", "elsewhere"}, nil, "a b d"},
	} {
		if got := strings.Join(chooseZones(all, tc.named, tc.offered), " "); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
}

func TestChooseAddonVersion(t *testing.T) {
	o := offer{versions: []string{"v1.9.0-eksbuild.10", "v1.10.0-eksbuild.1", "v1.9.0-eksbuild.2", "v1.8.0-eksbuild.1"}, standard: "v1.9.0-eksbuild.2"}
	slices.SortFunc(o.versions, compareReleases)
	for _, tc := range []struct{ wish, live, want string }{
		{"", "", "v1.9.0-eksbuild.2"},
		{"", "v1.8.0-eksbuild.1", "v1.9.0-eksbuild.2"},
		{"", "v1.10.0-eksbuild.1", "v1.10.0-eksbuild.1"},
		{"latest", "v1.8.0-eksbuild.1", "v1.10.0-eksbuild.1"},
		{"1.9.0", "", "v1.9.0-eksbuild.10"},
		{"1.9.0", "v1.9.0-eksbuild.2", "v1.9.0-eksbuild.2"},
		{"1.7", "v1.7.0-eksbuild.1", ""},
	} {
		if got := o.choose(tc.wish, tc.live); got != tc.want {
			t.Errorf("wish %q with %q installed: got %q, want %q", tc.wish, tc.live, got, tc.want)
		}
	}
}

func TestMustRise(t *testing.T) {
	for _, tc := range []struct {
		managed bool
		oldest  string
		want    bool
	}{{true, "1.33", false}, {true, "1.32", true}, {false, "1.31", false}, {false, "1.30", true}} {
		if got := mustRise(store.Group{Managed: tc.managed, Oldest: tc.oldest}, VersionOf("1.33")); got != tc.want {
			t.Errorf("%+v under 1.33: got %v", tc, got)
		}
	}
}

func TestOnlySlipwaysOwnRulesAreRevoked(t *testing.T) {
	ssh := func(cidr, why string) rule { return rule{"tcp", 22, 22, "", cidr, why} }
	retiring := rule{"tcp", 443, 443, "sg-own", "", ruleMark + "from the nodes of old"}
	have := []rule{ssh("0.0.0.0/0", ruleMark+"SSH"), ssh("10.0.0.0/8", "theirs"), ssh("10.1.0.0/16", ""), retiring}
	want := []rule{ssh("10.1.0.0/16", ruleMark+"SSH"), ssh("10.2.0.0/16", ruleMark+"SSH")}
	add, revoke := diffRules(have, want, []string{"sg-own"})
	if !slices.Equal(add, want[1:]) || !slices.Equal(revoke, have[:1]) {
		t.Errorf("add %v, revoke %v", add, revoke)
	}
}

func TestAScopeCoversOnlyWhatItsTagsProve(t *testing.T) {
	ours := map[string]string{TagInstallation: "i", TagUID: "u"}
	for _, tc := range []struct {
		scope Scope
		tags  map[string]string
		want  bool
	}{
		{Scope{Installation: "i", UID: "u"}, ours, true},
		{Scope{Installation: "i"}, ours, true},
		{Scope{Installation: "i", UID: "earlier"}, ours, false},
		{Scope{Installation: "second", UID: "u"}, ours, false},
		{Scope{Installation: "i"}, map[string]string{TagInstallation: "i"}, false},
		{Scope{}, map[string]string{TagUID: "u"}, false},
	} {
		if got := tc.scope.Covers(tc.tags); got != tc.want {
			t.Errorf("%+v covers %v: got %v", tc.scope, tc.tags, got)
		}
	}
}

func TestShortenedNamesStayDistinct(t *testing.T) {
	long := strings.Repeat("a", 80)
	if a, b := shorten(long+"1", 64), shorten(long+"2", 64); a == b || len(a) != 64 || shorten("short", 64) != "short" {
		t.Errorf("%s and %s", a, b)
	}
}

// A digest that changed between releases would replace every user's nodes.
func TestTheTemplateDigestIsStable(t *testing.T) {
	data := &types.RequestLaunchTemplateData{
		ImageId: new("ami-1"), InstanceType: "m5.large", SecurityGroupIds: []string{"sg-1"}, UserData: new("IyE="),
		MetadataOptions: &types.LaunchTemplateInstanceMetadataOptionsRequest{HttpTokens: "required", HttpPutResponseHopLimit: new(int32(2))},
		BlockDeviceMappings: []types.LaunchTemplateBlockDeviceMappingRequest{
			{DeviceName: new("/dev/xvda"), Ebs: &types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: new(int32(80)), VolumeType: "gp3"}},
		},
	}
	const values = `["node","ami-1","m5.large",null,["sg-1"],"IyE=",null,null,"required",2,"",null,null,"/dev/xvda",80,"gp3",null,null,null,null]`
	if got := digestOf(data, "node"); got != hashOf(values) {
		t.Errorf("the digest is now %s", got)
	}
}
