package quota

import (
	"sync"
	"time"
	_ "time/tzdata" // for machines without zone files, such as minimal containers
)

// pacific is the time zone in which Google's daily quotas renew.
var pacific = sync.OnceValue(func() *time.Location {
	location, err := time.LoadLocation("America/Los_Angeles")
	if err != nil {
		panic(err) // The zone is compiled in.
	}
	return location
})

// NextDay returns the first midnight in Pacific time after now.
func NextDay(now time.Time) time.Time {
	year, month, day := now.In(pacific()).Date()
	return time.Date(year, month, day+1, 0, 0, 0, 0, pacific())
}

// A Budget is a number of requests for each day. It is safe for concurrent use.
type Budget struct {
	perDay int

	mu       sync.Mutex
	left     int
	renewsAt time.Time
}

// NewBudget returns a Budget of so many requests, which renews at [NextDay].
func NewBudget(requests int) *Budget { return &Budget{perDay: requests} }

// Left returns how many requests are left today.
func (b *Budget) Left() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.renew()
	return b.left
}

// Spend takes so many requests from today's. If fewer are left, it takes none
// and returns false.
func (b *Budget) Spend(requests int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.renew()
	if requests > b.left {
		return false
	}
	b.left -= requests
	return true
}

// Refund gives back requests that were spent but never sent. It never raises
// the budget above a day's, which a refund just after midnight otherwise could.
func (b *Budget) Refund(requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left = min(b.left+requests, b.perDay)
}

func (b *Budget) renew() {
	if now := time.Now(); !now.Before(b.renewsAt) {
		b.left = b.perDay
		b.renewsAt = NextDay(now)
	}
}
