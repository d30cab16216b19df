package store

import (
	"context"
	"errors"
)

var installationKey = key{"installation", "identity"}

// Installation is the identity that Slipway's tags carry. It is made once for
// a table, so another stack or a new empty table owns nothing of this one's.
type Installation struct {
	ID string `json:"id"`
	// The table and the stack that the ID was made or last confirmed for.
	TableARN string `json:"tableArn"`
	StackID  string `json:"stackId"`
}

// Installation reads the installation's identity, making it on first use.
func (s *Store) Installation(ctx context.Context) (Installation, error) {
	found, err := get[Installation](ctx, s, installationKey)
	if !errors.Is(err, ErrNotFound) {
		return found, err
	}
	id, err := s.NewID()
	if err != nil {
		return found, err
	}
	made := s.here(id)
	it, err := encode(installationKey, made)
	if err != nil {
		return found, err
	}
	if err := s.write(ctx, s.put(it, atRevision(0))); !errors.Is(err, ErrConflict) {
		return made, err
	}
	return get[Installation](ctx, s, installationKey)
}

func (s *Store) here(id string) Installation {
	stack := s.env.Stack()
	return Installation{ID: id, TableARN: stack.TableARN, StackID: stack.ID}
}

// Confirmed reports whether the records are known to be current. They are not
// after a restore or under a new stack, until an operator says so.
func (s *Store) Confirmed(i Installation) bool { return i == s.here(i.ID) }

// Confirm records an operator's word that this table is the true one.
func (s *Store) Confirm(ctx context.Context, i Installation) error {
	return s.set(ctx, installationKey, s.here(i.ID), 0)
}
