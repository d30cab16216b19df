package userdata

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// nodeConfig is nodeadm's. It is written as JSON, which nodeadm reads as YAML and which no value can escape.
type nodeConfig struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Cluster clusterDetails `json:"cluster,omitzero"`
		Kubelet struct {
			Config map[string]any `json:"config,omitempty"`
			Flags  []string       `json:"flags,omitempty"`
		} `json:"kubelet"`
	} `json:"spec"`
}

type clusterDetails struct {
	Name                 string `json:"name"`
	APIServerEndpoint    string `json:"apiServerEndpoint"`
	CertificateAuthority string `json:"certificateAuthority"`
	CIDR                 string `json:"cidr"`
}

type part struct{ contentType, body string }

const (
	scriptType     = `text/x-shellscript; charset="utf-8"`
	nodeConfigType = "application/node.eks.aws"
)

func amazonLinux(in Input) ([]byte, error) {
	g := in.Group
	var parts []part
	for _, command := range g.PreBootstrapCommands {
		parts = append(parts, part{scriptType, "#!/bin/bash\n" + command})
	}
	if g.SelfConfigured() || g.MaxPodsPerNode > 0 {
		config, err := json.Marshal(newNodeConfig(in))
		if err != nil {
			return nil, fmt.Errorf("write the NodeConfig: %w", err)
		}
		parts = append(parts, part{nodeConfigType, string(config)})
	}
	// nodeadm merges its documents in order, so the user's comes last.
	if g.OverrideBootstrapCommand != "" {
		parts = append(parts, part{nodeConfigType, g.OverrideBootstrapCommand})
	}
	return multipart(parts), nil
}

func newNodeConfig(in Input) nodeConfig {
	g := in.Group
	config := nodeConfig{APIVersion: "node.eks.aws/v1alpha1", Kind: "NodeConfig"}
	kubelet := &config.Spec.Kubelet
	kubelet.Config = map[string]any{}
	maps.Copy(kubelet.Config, g.KubeletExtraConfig)
	if g.MaxPodsPerNode > 0 {
		kubelet.Config["maxPods"] = g.MaxPodsPerNode
	}
	if !g.SelfConfigured() {
		return config
	}

	config.Spec.Cluster = clusterDetails{in.Cluster, in.Endpoint, in.CertificateAuthority, in.ServiceCIDR}
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(in.Labels)) {
		labels = append(labels, key+"="+in.Labels[key])
	}
	for _, t := range g.Taints {
		taints = append(taints, t.Key+"="+t.Value+":"+t.Effect)
	}
	if len(labels) > 0 {
		kubelet.Flags = append(kubelet.Flags, "--node-labels="+strings.Join(labels, ","))
	}
	if len(taints) > 0 {
		kubelet.Flags = append(kubelet.Flags, "--register-with-taints="+strings.Join(taints, ","))
	}
	return config
}

// multipart takes its boundary from a hash of the parts, so that none of them can contain it. Lines end
// as in AWS's own examples, without the carriage return that mime/multipart would write.
func multipart(parts []part) []byte {
	if len(parts) == 0 {
		return nil
	}
	sum := sha256.Sum256(fmt.Append(nil, parts))
	boundary := fmt.Sprintf("%x", sum[:16])
	var out bytes.Buffer
	fmt.Fprintf(&out, "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=%q\n\n", boundary)
	for _, p := range parts {
		fmt.Fprintf(&out, "--%s\nContent-Type: %s\n\n%s\n\n", boundary, p.contentType, strings.TrimSuffix(p.body, "\n"))
	}
	fmt.Fprintf(&out, "--%s--\n", boundary)
	return out.Bytes()
}
