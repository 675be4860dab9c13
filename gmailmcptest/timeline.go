package gmailmcptest

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sort"
)

// A position orders mail by its internal date, and then by when it was stored.
type position struct {
	millis int64
	serial int
}

// latest comes after the position of any mail.
var latest = position{millis: math.MaxInt64}

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.millis, q.millis), cmp.Compare(p.serial, q.serial))
}

func comparePositions(a, b *message) int { return a.position.compare(b.position) }

// A timeline holds messages in the order of their positions. It sorts only when
// it is read, and only if a message was added out of order.
type timeline struct {
	messages []*message
	unsorted bool
}

func (t *timeline) add(m *message) {
	if n := len(t.messages); n > 0 && comparePositions(m, t.messages[n-1]) < 0 {
		t.unsorted = true
	}
	t.messages = append(t.messages, m)
}

func (t *timeline) remove(m *message) {
	i, _ := slices.BinarySearchFunc(t.oldestFirst(), m, comparePositions)
	t.messages = slices.Delete(t.messages, i, i+1)
}

func (t *timeline) oldestFirst() []*message {
	if t.unsorted {
		slices.SortFunc(t.messages, comparePositions)
		t.unsorted = false
	}
	return t.messages
}

// backFrom yields the messages at start and before it, newest first.
func (t *timeline) backFrom(start position) iter.Seq[*message] {
	return func(yield func(*message) bool) {
		all := t.oldestFirst()
		end := sort.Search(len(all), func(i int) bool { return all[i].position.compare(start) > 0 })
		for _, m := range slices.Backward(all[:end]) {
			if !yield(m) {
				return
			}
		}
	}
}
