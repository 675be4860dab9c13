// Package keylock gives each key a lock that a context can stop waiting for.
package keylock

import (
	"context"
	"sync"
)

// A Table holds the locks that are in use. The zero value is ready.
type Table struct {
	mu    sync.Mutex
	locks map[string]*lock
}

type lock struct {
	held    chan struct{} // full while the lock is held
	last    *Handle       // who held it last; read and written under the lock
	handles int
}

// A Handle is one user's access to the lock of a key.
type Handle struct {
	table *Table
	key   string
	lock  *lock
}

// Open returns a handle on the key's lock. Close it when done.
func (t *Table) Open(key string) *Handle {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.locks == nil {
		t.locks = map[string]*lock{}
	}
	if t.locks[key] == nil {
		t.locks[key] = &lock{held: make(chan struct{}, 1)}
	}
	t.locks[key].handles++
	return &Handle{table: t, key: key, lock: t.locks[key]}
}

// Lock waits for the lock. It reports whether this handle was also the last to
// hold it, in which case nobody else can have changed what it protects.
func (h *Handle) Lock(ctx context.Context) (heldLast bool, err error) {
	select {
	case h.lock.held <- struct{}{}:
	case <-ctx.Done():
		return false, ctx.Err()
	}
	heldLast = h.lock.last == h
	h.lock.last = h
	return heldLast, nil
}

// Unlock releases the lock.
func (h *Handle) Unlock() { <-h.lock.held }

// Close gives the handle up. A lock without handles takes no memory.
func (h *Handle) Close() {
	h.table.mu.Lock()
	defer h.table.mu.Unlock()
	h.lock.handles--
	if h.lock.handles == 0 {
		delete(h.table.locks, h.key)
	}
}
