package quota

import (
	"slices"
	"time"
)

// span is a minute and a little more: the server's minute starts when a request
// arrives, and requests take different times to get there.
const span = time.Minute + 500*time.Millisecond

// A ledger records the units that were spent in the last span.
type ledger struct {
	limit   int
	entries []entry // oldest first
	total   int     // the sum of the entries' units
}

type entry struct {
	at    time.Time
	units int
}

func (e entry) expiry() time.Time { return e.at.Add(span) }

// spend records units at a time no earlier than the last entry's.
func (l *ledger) spend(at time.Time, units int) {
	for len(l.entries) > 0 && !l.entries[0].expiry().After(at) {
		l.total -= l.entries[0].units
		l.entries = l.entries[1:]
	}
	l.entries = append(l.entries, entry{at: at, units: units})
	l.total += units
}

// earliest returns the first time, from now on, at which units can be spent
// with the reserve left over.
func (l *ledger) earliest(now time.Time, units int, keep reserve) time.Time {
	at := now
	if len(l.entries) > 0 {
		at = later(at, l.entries[len(l.entries)-1].at) // In a forecast, that is in the future.
	}
	// free is what would be left, after this call, until e expires.
	free := l.limit - l.total - units
	for _, e := range l.entries {
		switch {
		case free >= keep.size():
			return at
		case free < 0:
			at = later(at, e.expiry())
		default:
			at = later(at, e.expiry().Add(-keep.lasts(free)))
		}
		free += e.units
	}
	return at
}

func (l *ledger) clone() *ledger {
	return &ledger{limit: l.limit, entries: slices.Clone(l.entries), total: l.total}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
