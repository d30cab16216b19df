package ec2sim

// Image is a public AMI.
type Image struct {
	ID, Name                  string
	Family, KubernetesVersion string
	// Architecture is "x86_64" or "arm64". Empty fits any instance type.
	Architecture string
	Release      string
	// Broken marks an image whose nodes never join a cluster.
	Broken bool
}

type image struct {
	resource
	Image
}

// RegisterImage publishes an image, or replaces the one with its ID, and
// returns the ID.
func (s *Service) RegisterImage(spec Image) string {
	i, ok := get[*image](s, spec.ID)
	if !ok {
		i = &image{resource: resource{id: spec.ID}}
		s.add(nil, images, i, "", nil)
	}
	i.Image = spec
	i.ID = i.id
	return i.id
}

// Image looks up an image by ID.
func (s *Service) Image(id string) (Image, bool) {
	if i, ok := get[*image](s, id); ok {
		return i.Image, true
	}
	return Image{}, false
}
