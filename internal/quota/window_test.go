package quota

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoMinuteHoldsMoreThanTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const limit = 15000
		w, start := NewWindow(limit), time.Now()
		var mu sync.Mutex
		var spent []grant
		var wg sync.WaitGroup
		for seed := range uint64(20) {
			wg.Go(func() {
				random := rand.New(rand.NewPCG(seed, 1))
				for range 50 {
					ctx, cancel := context.WithCancel(t.Context())
					giveUp := time.AfterFunc(time.Duration(random.IntN(200))*time.Second, cancel)
					if units := 1 + random.IntN(700); w.WaitN(ctx, units) == nil {
						mu.Lock()
						spent = append(spent, grant{time.Now(), units})
						mu.Unlock()
					}
					giveUp.Stop()
					cancel()
				}
			})
		}
		wg.Wait()

		total := 0
		for i, first := range spent {
			minute := 0
			for _, g := range spent[i:] {
				if g.at.Sub(first.at) <= time.Minute {
					minute += g.units
				}
			}
			require.LessOrEqual(t, minute, limit)
			total += first.units
		}
		assert.Greater(t, float64(total)/time.Since(start).Minutes(), 0.9*limit, "and little of the budget goes unused")
	})
}

func TestAShortJobRunsAtFullSpeedAndAFailedWaitSpendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, start := NewWindow(100), time.Now()
		require.NoError(t, w.WaitN(t.Context(), 60))

		hurried, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		assert.ErrorIs(t, w.WaitN(hurried, 41), context.DeadlineExceeded)
		assert.ErrorContains(t, w.WaitN(t.Context(), 101), "never fit")
		assert.Zero(t, time.Since(start))

		cancelled, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		assert.ErrorIs(t, w.WaitN(cancelled, 100), context.Canceled)
		assert.ErrorIs(t, w.WaitN(cancelled, 1), context.Canceled)

		require.NoError(t, w.WaitN(hurried, 40))
		assert.Equal(t, time.Second, time.Since(start))
	})
}
