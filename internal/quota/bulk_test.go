package quota

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const searchUnits = 700

// fetchThreads spends as a loop over threads does: a search for each 50, eight
// reads at a time, and a last search. One thread in five costs the dearer read.
func fetchThreads(t *testing.T, m *meter, threads int, latency time.Duration) {
	call := func(units int) {
		assert.NoError(t, m.spend(Bulk(t.Context()), units))
		time.Sleep(latency)
	}
	var reads sync.WaitGroup
	slots := make(chan struct{}, 8)
	for i := range threads {
		if i%50 == 0 {
			call(searchUnits)
		}
		units := 60
		if i%5 == 0 {
			units = 110
		}
		slots <- struct{}{}
		reads.Go(func() {
			call(units)
			<-slots
		})
	}
	reads.Wait()
	call(searchUnits)
}

func TestALoopAloneUsesMostOfTheQuota(t *testing.T) {
	for _, tc := range []struct {
		limit, threads int
		within         time.Duration
	}{
		{limit: gmailLimit, threads: 100, within: 2 * time.Second},
		{limit: gmailLimit, threads: 1000, within: 336 * time.Second}, // 5.6 minutes
		{limit: 5000, threads: 1000, within: 19 * span},
		{limit: searchUnits, threads: 50, within: 8 * span},
	} {
		synctest.Test(t, func(t *testing.T) {
			m := &meter{window: NewWindow(tc.limit)}
			start := time.Now()
			fetchThreads(t, m, tc.threads, 100*time.Millisecond)
			t.Logf("%d threads, %d units at %d a minute: %v", tc.threads, m.total(), tc.limit, time.Since(start))
			assert.Less(t, time.Since(start), tc.within)
			assert.LessOrEqual(t, m.busiestMinute(), tc.limit)
		})
	}
}

func TestSingleCallsGetThroughBesideALoop(t *testing.T) {
	for _, latency := range []time.Duration{0, 100 * time.Millisecond, time.Second} {
		for _, sendUnits := range []int{100, 160} {
			for _, firstCall := range []time.Duration{0, 3 * time.Second, 40 * time.Second, 57 * time.Second, 115 * time.Second} {
				t.Run(fmt.Sprint(latency, sendUnits, firstCall), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						m := &meter{window: NewWindow(gmailLimit)}
						var wg sync.WaitGroup
						every := func(interval time.Duration, units int) {
							for at := firstCall; at < 6*time.Minute; at += interval {
								wg.Go(func() {
									time.Sleep(at)
									ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
									defer cancel()
									assert.NoError(t, m.spend(ctx, units), "%d units at %v", units, at)
								})
							}
						}
						every(7*time.Second, sendUnits)
						every(67*time.Second, searchUnits)
						fetchThreads(t, m, 1000, latency)
						wg.Wait()
						assert.LessOrEqual(t, m.busiestMinute(), gmailLimit)
					})
				})
			}
		}
	}
}

func TestASingleCallGoesAheadOfAnyNumberOfBulkCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := NewWindow(gmailLimit)
		for range 4000 {
			go func() { _ = w.WaitN(Bulk(t.Context()), 110) }()
		}
		for range 60 {
			time.Sleep(7 * time.Second)
			require.NoError(t, waitFor(t.Context(), w, 160, 10*time.Second))
		}
	})
}

func TestBulkCallsAreNotStarved(t *testing.T) {
	for _, limit := range []int{1, searchUnits, gmailLimit} {
		synctest.Test(t, func(t *testing.T) {
			w := NewWindow(limit)
			units := min(limit, searchUnits)
			for range 2 { // Between them, these always have a single call waiting.
				go func() {
					for t.Context().Err() == nil {
						_ = w.WaitN(t.Context(), units)
					}
				}()
			}
			synctest.Wait()
			for range 3 {
				require.NoError(t, waitFor(Bulk(t.Context()), w, units, 6*span))
			}
		})
	}
}
