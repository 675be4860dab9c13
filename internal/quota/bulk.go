package quota

import (
	"context"
	"time"
)

type bulkKey struct{}

// Bulk marks the calls made with the returned context as part of a bulk loop.
// A [Window] lets other calls go ahead of them, and keeps room for those.
func Bulk(ctx context.Context) context.Context {
	return context.WithValue(ctx, bulkKey{}, true)
}

func isBulk(ctx context.Context) bool { return ctx.Value(bulkKey{}) != nil }

const (
	// burstUnits is a search and a send at the same moment.
	burstUnits = 900
	// steadyUnits is a send every seven seconds, for a minute.
	steadyUnits = 1500
	// acceptableWait is how long a single call may have to wait because of a bulk
	// loop. It leaves a call with a deadline of ten seconds time to run.
	acceptableWait = 7 * time.Second
)

// A reserve is the room that bulk calls leave for single ones.
//
// A loop spends its units in seconds, and then none come free for nearly a
// minute. The reserve is what single calls may need until then. So it shrinks as
// that moment nears, and the loop gets what they did not use. A fixed reserve of
// the same size would slow every loop by a sixth.
type reserve struct {
	burst  int // units for calls that come at once
	steady int // units for calls that are spread over a minute
}

// newReserve scales the reserve down to at most a third of a small limit.
func newReserve(limit int) reserve {
	const full = burstUnits + steadyUnits
	size := min(full, limit/3)
	return reserve{burst: burstUnits * size / full, steady: steadyUnits * size / full}
}

func (r reserve) size() int { return r.burst + r.steady }

// lasts returns how long single calls can get by on free units, fewer than r.size().
func (r reserve) lasts(free int) time.Duration {
	if free <= r.burst {
		return acceptableWait
	}
	return acceptableWait + span*time.Duration(free-r.burst)/time.Duration(r.steady)
}
