package kube

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slipway-eks/slipway/internal/cloud"
)

// token is EKS's bearer token: a presigned GetCallerIdentity request that names
// the cluster. It lasts 15 minutes, takes no call, and must never be logged.
func token(ctx context.Context, env cloud.Env, cluster string) (string, error) {
	request, err := sts.NewPresignClient(sts.NewFromConfig(env.AWS)).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{},
		func(o *sts.PresignOptions) { o.Presigner = clusterSigner{cluster, env.Now()} })
	if err != nil {
		return "", fmt.Errorf("sign a token for %s: %w", cluster, err)
	}
	return "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)), nil
}

type clusterSigner struct {
	cluster string
	at      time.Time
}

func (s clusterSigner) PresignHTTP(ctx context.Context, credentials aws.Credentials, r *http.Request, payloadHash, service, region string,
	_ time.Time, options ...func(*v4.SignerOptions),
) (string, http.Header, error) {
	r.Header.Set("x-k8s-aws-id", s.cluster)
	query := r.URL.Query()
	query.Set("X-Amz-Expires", "60") // EKS requires it, and then ignores it
	r.URL.RawQuery = query.Encode()
	return v4.NewSigner().PresignHTTP(ctx, credentials, r, payloadHash, service, region, s.at, options...)
}
