package lease_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/internal/storetest"
	"gmailmcp.example/gmailmcp/store"
)

type unreliable struct {
	store.Store
	down atomic.Bool
}

func (u *unreliable) Update(ctx context.Context, key string, change func([]byte) ([]byte, error)) error {
	if u.down.Load() {
		return errors.New("the store is down")
	}
	return u.Store.Update(ctx, key, change)
}

func TestWorkOutlastsABriefOutageAndStopsInALongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &unreliable{Store: store.Memory()}
		held := acquire(t, s)

		s.down.Store(true)
		time.Sleep(term / 3)
		s.down.Store(false)
		time.Sleep(term)
		require.NoError(t, held.Save())

		s.down.Store(true)
		start := time.Now()
		<-held.Context().Done()
		assert.Equal(t, term/2, time.Since(start))
		assert.True(t, held.Lost())
		assert.ErrorContains(t, held.Release(), "down")
	})
}

func TestAHolderThatWasReplacedCannotWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := store.Memory()
		held := acquire(t, s)
		renewAsRival(t, s, 0)
		rivals := storetest.Get(t, s, "job")

		held.Value = "stale"
		assert.ErrorIs(t, held.Save(), lease.ErrLost)
		assert.True(t, held.Lost())
		assert.ErrorIs(t, held.Release(), lease.ErrLost)
		assert.Equal(t, rivals, storetest.Get(t, s, "job"))
	})
}

func TestReleaseStoresTheValueAfterTheContextHasEnded(t *testing.T) {
	s := store.Memory()
	ctx, cancel := context.WithCancel(t.Context())
	held, err := lease.Acquire(ctx, recordIn(s), term, nil)
	require.NoError(t, err)

	cancel()
	held.Value = "kept"
	require.NoError(t, held.Release())
	assert.False(t, held.Lost())
	assert.JSONEq(t, `{"version":1,"data":{"value":"kept"}}`, string(storetest.Get(t, s, "job")))
}
