package answers

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"gmailmcp.example/gmailmcp/internal/catalog"
)

// The reasons that [Ledger.Claim] stops a call.
var (
	ErrDenied = errors.New("the call was denied")
	ErrSpent  = errors.New("the answer for this call has been used")
)

// A Ledger is the answers of one context. Like a context it is immutable, and
// links to the one that it was derived from. A nil Ledger is empty.
type Ledger struct {
	parent  *Ledger
	given   Answer
	carried []Answer
	*family
}

// A family is what ledgers that are derived from one another share.
type family struct {
	spent Spent

	mu sync.Mutex
	// byCall holds the winning answer for each call of the ledger indexed. It
	// is extended, not rebuilt, when a ledger derived from that one is used.
	byCall  map[string]entry
	indexed *Ledger
}

// An entry is an answer with its precedence among those for the same call.
type entry struct {
	Answer
	rank int
}

// The ranks, from the weakest. Between equals the newer answer wins.
const (
	rankCarried      = iota
	rankCarriedSpent // An older allow must not repeat a write that has run.
	rankGiven
	rankDenied
)

// With returns a ledger that also has an answer, and those that its approval carried.
func (l *Ledger) With(given Answer, carried []Answer) *Ledger {
	next := &Ledger{parent: l, given: given, carried: carried, family: new(family)}
	if l != nil {
		next.family = l.family
	}
	for _, a := range carried {
		if a.Spent {
			next.spent.add(a)
		}
	}
	return next
}

// Claim spends and returns the answer for a call, or nil if the call is to be
// made without one. The client's own set of spent answers catches a write that
// is answered again under a new context.
func (l *Ledger) Claim(call catalog.Call, client *Spent) (*Answer, error) {
	if l == nil {
		return nil, nil
	}
	fingerprint := Fingerprint(call.Tool.Name, call.Arguments)
	l.mu.Lock()
	defer l.mu.Unlock()

	e, ok := l.index()[fingerprint]
	switch {
	case !ok:
		return nil, nil
	case e.Invalid != nil:
		return nil, e.Invalid
	case e.Denied: // Its state may have expired, and then the endpoint could run the call unasked.
		return nil, ErrDenied
	}
	firstUse := l.spent.add(e.Answer)
	if call.Tool.Writes() && (!firstUse || !client.add(e.Answer)) {
		// After an "always", the endpoint would run the write again without asking.
		return nil, ErrSpent
	}
	if !firstUse {
		return nil, nil
	}
	return &e.Answer, nil
}

// Release makes a claimed answer pending again, when the endpoint has not acted on it.
func (l *Ledger) Release(a *Answer, client *Spent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spent.remove(*a)
	client.remove(*a)
}

// Carry returns what an approval for a call must remember for the next run. Both
// call and job are fingerprints. unsent is the answer, if any, that a write of
// the job has claimed but not yet sent.
func (l *Ledger) Carry(call, job string, unsent *Answer) []Answer {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	var carried []Answer
	byCall := l.index()
	for _, other := range slices.Sorted(maps.Keys(byCall)) {
		a := byCall[other].Answer
		switch {
		case a.Call == call, a.Invalid != nil:
		case a.Denied, unsent != nil && a.ID == unsent.ID:
			carried = append(carried, a)
		case !l.spent.has(a):
			if a.belongsTo(job) {
				carried = append(carried, a)
			}
		case catalog.Find(a.Tool).Writes():
			carried = append(carried, Answer{ID: a.ID, Tool: a.Tool, Call: a.Call, Spent: true})
		}
	}
	return carried
}

// HasPending reports whether an allow for some call of the tool is still unused.
func (l *Ledger) HasPending(tool string) bool {
	for ; l != nil; l = l.parent {
		if a := l.given; a.Tool == tool && !a.Denied && !l.spent.has(a) {
			return true
		}
	}
	return false
}

// index returns the winning answer for each call. The caller holds l.mu.
func (l *Ledger) index() map[string]entry {
	var unindexed []*Ledger
	ancestor := l
	for ; ancestor != nil && ancestor != l.indexed; ancestor = ancestor.parent {
		unindexed = append(unindexed, ancestor)
	}
	if ancestor == nil {
		l.byCall = map[string]entry{}
	}
	for _, ledger := range slices.Backward(unindexed) {
		for _, a := range ledger.carried {
			l.enter(a, false)
		}
		l.enter(ledger.given, true)
	}
	l.indexed = l
	return l.byCall
}

// enter indexes an answer that is newer than all those before it.
func (f *family) enter(a Answer, given bool) {
	rank := rankCarried
	switch {
	case a.Denied:
		rank = rankDenied
	case given:
		rank = rankGiven
	case a.Spent:
		rank = rankCarriedSpent
	}
	if rank >= f.byCall[a.Call].rank {
		f.byCall[a.Call] = entry{Answer: a, rank: rank}
	}
}
