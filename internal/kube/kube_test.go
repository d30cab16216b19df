package kube

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-eks/slipway/internal/cloud"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func TestATokenIsAPresignedRequestForOneCluster(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	env := cloud.Env{Now: func() time.Time { return noon }, AWS: aws.Config{
		Region: "us-west-2", BaseEndpoint: new("https://127.0.0.1"), Credentials: credentials.NewStaticCredentialsProvider("key", "secret", "session"),
	}}
	query := func(cluster string) url.Values {
		bearer, err := token(t.Context(), env, cluster)
		encoded, prefixed := strings.CutPrefix(bearer, "k8s-aws-v1.")
		request, decodeErr := base64.RawURLEncoding.DecodeString(encoded)
		u, parseErr := url.Parse(string(request))
		if err != nil || !prefixed || decodeErr != nil || parseErr != nil {
			t.Fatalf("the token is malformed: %v, %v, %v", err, decodeErr, parseErr)
		}
		return u.Query()
	}
	got := query("demo")
	for key, want := range map[string]string{
		"Action": "GetCallerIdentity", "Version": "2011-06-15", "X-Amz-Expires": "60", "X-Amz-Date": "20260105T120000Z",
		"X-Amz-SignedHeaders": "host;x-k8s-aws-id", "X-Amz-Security-Token": "session", "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
		"X-Amz-Credential": "key/20260105/us-west-2/sts/aws4_request",
	} {
		if got.Get(key) != want {
			t.Errorf("%s is %q, want %q", key, got.Get(key), want)
		}
	}
	// EKS refuses a token with a parameter that it does not know.
	if len(got) != 9 {
		t.Errorf("the parameters are %v", got)
	}
	if got.Get("X-Amz-Signature") == query("other").Get("X-Amz-Signature") {
		t.Error("the signature does not cover the cluster's name")
	}
}

func TestWhichPodsADrainWaitsFor(t *testing.T) {
	owned := func(kind string) metav1.ObjectMeta {
		return metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: kind, Controller: new(true)}}}
	}
	due := func(d time.Duration) metav1.ObjectMeta {
		return metav1.ObjectMeta{DeletionTimestamp: new(metav1.NewTime(noon.Add(d)))}
	}
	for _, c := range []struct {
		name           string
		meta           metav1.ObjectMeta
		phase          corev1.PodPhase
		deadNode, want bool
	}{
		{name: "a replica", meta: owned("ReplicaSet"), want: true},
		{name: "a bare pod", want: true},
		{name: "a DaemonSet's", meta: owned("DaemonSet")},
		{name: "a mirror pod", meta: metav1.ObjectMeta{Annotations: map[string]string{corev1.MirrorPodAnnotationKey: ""}}},
		{name: "one that succeeded", phase: corev1.PodSucceeded},
		{name: "one that failed", phase: corev1.PodFailed},
		{name: "overdue on a live node", meta: due(-time.Hour), want: true},
		{name: "not yet evicted from a dead node", deadNode: true, want: true},
		{name: "within its grace on a dead node", meta: due(time.Second), deadNode: true, want: true},
		{name: "overdue on a dead node", meta: due(-time.Second), deadNode: true},
	} {
		if got := mustMove(&corev1.Pod{ObjectMeta: c.meta, Status: corev1.PodStatus{Phase: c.phase}}, !c.deadNode, noon); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestOnlyKeysThatStillHoldSlipwaysValueAreRemoved(t *testing.T) {
	have := map[string]string{"same": "1", "ours": "1", "taken": "2", "theirs": "1", "stale": "1"}
	got := keyPatch(have, map[string]string{"same": "1", "ours": "1", "taken": "1", "stale": "1"}, map[string]string{"same": "1", "stale": "2", "empty": ""})
	if removal, ok := got["ours"]; len(got) != 3 || !ok || removal != nil || *got["stale"] != "2" || *got["empty"] != "" {
		t.Errorf("the patch is %v", got)
	}
}
