// Package quota keeps spending within a budget for any one minute.
package quota

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// span is a minute and a little more: the server's minute starts when a request
// arrives, and requests take different times to get there.
const span = time.Minute + 500*time.Millisecond

// A Window admits at most a number of units in any minute, first come, first
// served. A token bucket would admit twice as many in the first minute.
type Window struct {
	limit int

	mu     sync.Mutex
	grants []*grant // by time; those ahead of now are still waiting
	total  int      // of the units in grants
}

type grant struct {
	at    time.Time
	units int
}

// NewWindow returns a Window for limit units a minute.
func NewWindow(limit int) *Window { return &Window{limit: limit} }

// WaitN waits until units can be spent. It fails at once, and spends nothing,
// if that would be after the context's deadline.
func (w *Window) WaitN(ctx context.Context, units int) error {
	if err := ctx.Err(); err != nil || units <= 0 {
		return err
	}
	if units > w.limit {
		return fmt.Errorf("a call of %d units can never fit in %d units a minute", units, w.limit)
	}
	g, err := w.reserve(ctx, units)
	if err != nil {
		return err
	}
	if err := Sleep(ctx, time.Until(g.at)); err != nil {
		w.cancel(g)
		return err
	}
	return nil
}

func (w *Window) reserve(ctx context.Context, units int) (*grant, error) {
	w.mu.Lock()
	defer w.mu.Unlock()

	now := time.Now()
	for len(w.grants) > 0 && !w.grants[0].at.Add(span).After(now) {
		w.total -= w.grants[0].units
		w.grants = w.grants[1:]
	}
	at := now
	for i, excess := 0, w.total+units-w.limit; excess > 0; i++ {
		excess -= w.grants[i].units
		at = w.grants[i].at.Add(span)
	}
	if n := len(w.grants); n > 0 && w.grants[n-1].at.After(at) {
		at = w.grants[n-1].at
	}
	if deadline, ok := ctx.Deadline(); ok && at.After(now) && !at.Before(deadline) {
		return nil, fmt.Errorf("the quota has room in %v, which is too late: %w", at.Sub(now).Round(time.Second), context.DeadlineExceeded)
	}
	g := &grant{at, units}
	w.grants = append(w.grants, g)
	w.total += units
	return g, nil
}

func (w *Window) cancel(g *grant) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.grants, g); i >= 0 {
		w.grants = slices.Delete(w.grants, i, i+1)
		w.total -= g.units
	}
}

// Sleep waits for d, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
