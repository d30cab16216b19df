package ec2sim

import (
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/slipway-eks/slipway/internal/sandbox/service"
)

type keyPair struct {
	resource
	name, fingerprint, publicKey string
	keyType                      types.KeyType
	created                      time.Time
}

// HasKeyPair looks for a key pair by name.
func (s *Service) HasKeyPair(name string) bool { return s.keyNamed(name) != nil }

func (s *Service) keyNamed(name string) *keyPair {
	return first[*keyPair](s, keyPairs, "key-name", name)
}

func (s *Service) findKey(c *service.Caller, name string) (*keyPair, error) {
	if k := s.keyNamed(name); k != nil && s.sees(c, k.base()) {
		return k, nil
	}
	return nil, service.Errorf(keyPairs.notFound, "The key pair '%s' does not exist", name)
}

// allowKey is allow for a key pair that is given by name.
func (s *Service) allowKey(c *service.Caller, action, name string, more service.Keys) error {
	id := name
	if k := s.keyNamed(name); k != nil {
		id = k.id
	}
	return s.allow(c, action, keyPairs, id, more.With("ec2:KeyPairName", name))
}

func (s *Service) addKey(c *service.Caller, k *keyPair, tags map[string]string) {
	k.created = s.account.Now()
	s.add(c, keyPairs, k, "", tags)
	s.link(k, "key-name", k.name)
}
