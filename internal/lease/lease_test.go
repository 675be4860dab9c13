package lease_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/internal/record"
	"gmailmcp.example/gmailmcp/store"
)

const term = 30 * time.Second

type state = lease.State[string]

func recordIn(s store.Store) record.Record[state] {
	return record.Record[state]{Store: s, Key: "job", Version: 1}
}

func acquire(t *testing.T, s store.Store) *lease.Held[string] {
	t.Helper()
	held, err := lease.Acquire(t.Context(), recordIn(s), term, nil)
	require.NoError(t, err)
	return held
}

// renewAsRival writes what another process would, whose clock is off by skew.
func renewAsRival(t *testing.T, s store.Store, skew time.Duration) {
	t.Helper()
	assert.NoError(t, recordIn(s).Update(t.Context(), func(s *state) error {
		s.Lease = lease.Lease{Holder: "rival", Renewed: time.Now().Add(skew)}
		return nil
	}))
}

func TestTheNextHolderWaitsAndGetsTheValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := store.Memory(), time.Now()
		first := acquire(t, s)
		time.AfterFunc(time.Hour, func() {
			assert.NoError(t, first.Context().Err())
			first.Value = "done"
			assert.NoError(t, first.Release())
		})

		second := acquire(t, s)
		assert.Equal(t, "done", second.Value)
		assert.WithinDuration(t, start.Add(time.Hour), time.Now(), term/10)
		assert.NoError(t, second.Release())
	})
}

func TestALiveHolderKeepsItsLeaseWhateverItsClockSays(t *testing.T) {
	for _, skew := range []time.Duration{-24 * time.Hour, -time.Minute, 0, 24 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			s := store.Memory()
			ctx, cancel := context.WithCancel(t.Context())
			renewAsRival(t, s, skew)
			go func() {
				defer cancel()
				for range 100 {
					time.Sleep(term / 10)
					renewAsRival(t, s, skew)
				}
			}()
			_, err := lease.Acquire(ctx, recordIn(s), term, nil)
			assert.ErrorIs(t, err, context.Canceled, skew)
		})
	}
}

func TestADeadHolderLosesItsLeaseWhateverItsClockSaid(t *testing.T) {
	for skew, wait := range map[time.Duration]time.Duration{-time.Hour: term / 5, -time.Minute: term, 0: term, 24 * time.Hour: term} {
		synctest.Test(t, func(t *testing.T) {
			s, start := store.Memory(), time.Now()
			renewAsRival(t, s, skew)
			assert.NoError(t, acquire(t, s).Release())
			assert.WithinRange(t, time.Now(), start.Add(wait), start.Add(wait+term/10), skew)
		})
	}
}

func TestCheckEndsTheWait(t *testing.T) {
	s, done := store.Memory(), errors.New("nothing to do")
	renewAsRival(t, s, 0)
	_, err := lease.Acquire(t.Context(), recordIn(s), term, func(string) error { return done })
	assert.Same(t, done, err)
}

func TestShortWaitsAddUpToATermButNotAcrossARenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := store.Memory()
		waitBriefly := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), term/3)
			defer cancel()
			held, err := lease.Acquire(ctx, recordIn(s), term, nil)
			if err != nil {
				return err
			}
			return held.Release()
		}
		live := acquire(t, s)
		for range 100 {
			require.ErrorIs(t, waitBriefly(), context.DeadlineExceeded)
		}
		require.NoError(t, live.Release())

		renewAsRival(t, s, 0)
		for range 3 {
			require.ErrorIs(t, waitBriefly(), context.DeadlineExceeded)
		}
		assert.NoError(t, waitBriefly())
	})
}
