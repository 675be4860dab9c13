package store

import (
	"bytes"
	"context"
)

// Memory returns a Store whose records end with the process. Under
// testing/synctest, call it inside the bubble.
func Memory() Store {
	return &memory{mu: newMutex(), values: map[string][]byte{}}
}

type memory struct {
	mu     mutex
	values map[string][]byte
}

func (m *memory) Update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	if err := m.mu.lock(ctx); err != nil {
		return err
	}
	defer m.mu.unlock()

	value, changed, err := apply(change, m.values[key])
	if !changed {
		return err
	}
	if value == nil {
		delete(m.values, key)
	} else {
		m.values[key] = bytes.Clone(value)
	}
	return nil
}
