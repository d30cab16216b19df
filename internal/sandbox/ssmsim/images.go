package ssmsim

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/slipway-eks/slipway/internal/sandbox/ec2sim"
	"github.com/slipway-eks/slipway/internal/sandbox/sim"
)

const (
	al2023       = "AmazonLinux2023"
	bottlerocket = "Bottlerocket"
)

// kubelets gives the patch release that each minor's images carry.
var kubelets = map[string]string{
	"1.30": "1.30.14", "1.31": "1.31.13", "1.32": "1.32.9", "1.33": "1.33.5", "1.34": "1.34.2", "1.35": "1.35.0",
}

// flavour is one line of images.
type flavour struct{ family, arch, variant string }

// flavours is keyed by EKS's amiType.
var flavours = map[string]flavour{
	"AL2023_x86_64_STANDARD":     {al2023, "x86_64", "standard"},
	"AL2023_ARM_64_STANDARD":     {al2023, "arm64", "standard"},
	"AL2023_x86_64_NVIDIA":       {al2023, "x86_64", "nvidia"},
	"AL2023_ARM_64_NVIDIA":       {al2023, "arm64", "nvidia"},
	"AL2023_x86_64_NEURON":       {al2023, "x86_64", "neuron"},
	"BOTTLEROCKET_x86_64":        {bottlerocket, "x86_64", ""},
	"BOTTLEROCKET_ARM_64":        {bottlerocket, "arm64", ""},
	"BOTTLEROCKET_x86_64_NVIDIA": {bottlerocket, "x86_64", "-nvidia"},
	"BOTTLEROCKET_ARM_64_NVIDIA": {bottlerocket, "arm64", "-nvidia"},
}

func (f flavour) exists() bool {
	for _, known := range flavours {
		if known == f {
			return true
		}
	}
	return false
}

// Release is one publication of every flavour for every Kubernetes version.
type Release struct {
	// Date ends an AL2023 release version, as in 1.34.2-20251217.
	Date string
	// Bottlerocket is that family's whole version, as in 1.51.0-47438798.
	Bottlerocket string

	broken    bool
	published time.Time
}

func pastReleases() []Release {
	day := func(n int) time.Time { return sim.Start.AddDate(0, 0, n) }
	return []Release{
		{Date: "20251007", Bottlerocket: "1.48.0-0f1c52a7", published: day(-86)},
		{Date: "20251103", Bottlerocket: "1.49.0-713f44ce", published: day(-59)},
		{Date: "20251209", Bottlerocket: "1.50.0-80378023", published: day(-23)},
		{Date: "20251217", Bottlerocket: "1.51.0-47438798", published: day(-15)},
	}
}

// Publish makes a newer release the recommended one. Instances of a broken
// release start, and never join a cluster.
func (s *Service) Publish(broken bool) Release {
	n := len(s.releases)
	r := Release{
		Date:         sim.Start.AddDate(0, 0, n).Format("20060102"),
		Bottlerocket: fmt.Sprintf("1.%d.0-%08x", 48+n, s.account.Rand.Uint32()),
		broken:       broken, published: s.account.Now(),
	}
	s.releases = append(s.releases, r)
	return r
}

// Image finds the image for an EKS amiType, a Kubernetes minor and a release
// version as EKS writes it. An empty release means the newest.
func (s *Service) Image(amiType, minor, release string) (ec2sim.Image, bool) {
	image, _, ok := s.find(flavours[amiType], minor, func(image ec2sim.Image) bool {
		return release == "" || image.Release == release
	})
	return image, ok
}

// find gives the newest image that matches, and its place among the releases.
// EC2 hears of an image only here, before anyone can know its ID.
func (s *Service) find(f flavour, minor string, match func(ec2sim.Image) bool) (ec2sim.Image, int, bool) {
	if kubelets[minor] == "" || !f.exists() {
		return ec2sim.Image{}, 0, false
	}
	for i, r := range slices.Backward(s.releases) {
		image := ec2sim.Image{Family: f.family, KubernetesVersion: minor, Architecture: f.arch, Broken: r.broken}
		if f.family == al2023 {
			image.Release = kubelets[minor] + "-" + r.Date
			image.Name = fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-v%s", f.arch, f.variant, minor, r.Date)
		} else {
			image.Release = r.Bottlerocket
			image.Name = fmt.Sprintf("bottlerocket-aws-k8s-%s%s-%s-v%s", minor, f.variant, strings.Replace(f.arch, "arm64", "aarch64", 1), r.Bottlerocket)
		}
		if !match(image) {
			continue
		}
		sum := sha256.Sum256([]byte(s.account.Region + image.Name))
		image.ID = fmt.Sprintf("ami-0%x", sum[:8])
		if _, known := s.ec2.Image(image.ID); !known {
			s.ec2.RegisterImage(image)
		}
		return image, i, true
	}
	return ec2sim.Image{}, 0, false
}
