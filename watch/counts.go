package watch

import (
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
)

// maxSearchGap is the longest time without a search, whatever the counts say. It
// is a variable so that tests can change it.
var maxSearchGap = 30 * time.Minute

const (
	// minFollowUp is the first wait for mail that the counts show and search does not yet.
	minFollowUp = 30 * time.Second
	// maxMisses in a row end the trust in the counts.
	maxMisses = 2
)

// counts decides, from the counts of the watched labels, when to search. They
// can cancel out, lag or be missing, so they are only a hint: a wrong one costs
// time or requests, but never mail.
type counts struct {
	labelIDs []string

	total, unread      int
	readAt, searchedAt time.Time

	// rose means that the counts have shown new mail since the last search.
	rose bool
	// misses is how many searches in a row found mail that the counts had not shown.
	misses int
	// hasSearched is false until the first search, which finds mail from before the first count.
	hasSearched bool

	// expected is how many messages the counts have shown and no search has found.
	// Search can lag, so they are looked for again after followUp.
	expected int
	followUp time.Duration

	// A handler that archives lowers the count, which hides mail that arrives at the
	// same time. So the messages that it got are added back, until that leads to a
	// search that finds nothing.
	handlerKeeps  bool
	handled       int  // since the last count
	onlyAddedBack bool // rose is set for that reason alone
}

// savedCounts is what a restart keeps, so that it need not begin with a search.
type savedCounts struct {
	Misses       int  `json:"misses,omitzero"`
	HandlerKeeps bool `json:"handlerKeeps,omitzero"`
	// The rest is set only if no search was called for.
	SearchedAt time.Time `json:"searchedAt,omitzero"`
	Total      int       `json:"total,omitzero"`
	Unread     int       `json:"unread,omitzero"`
}

func newCounts(watched []string, saved savedCounts) counts {
	// The inbox's tabs come without counts.
	ids := slices.DeleteFunc(slices.Clone(watched), func(id string) bool { return strings.HasPrefix(id, "CATEGORY_") })
	if len(ids) == 0 {
		ids = []string{gmailmcp.LabelInbox}
	}
	c := counts{labelIDs: ids, misses: saved.Misses, handlerKeeps: saved.HandlerKeeps, followUp: minFollowUp}
	if at := saved.SearchedAt; !at.IsZero() && !at.After(time.Now()) {
		c.total, c.unread, c.readAt, c.searchedAt, c.hasSearched = saved.Total, saved.Unread, at, at, true
	}
	return c
}

func (c *counts) saved(isIdle bool) savedCounts {
	s := savedCounts{Misses: c.misses, HandlerKeeps: c.handlerKeeps}
	if isIdle && c.handled == 0 && c.expected <= 0 && !c.searchIsDue() {
		s.SearchedAt, s.Total, s.Unread = c.searchedAt.UTC(), c.total, c.unread
	}
	return s
}

// trusted reports whether the counts are of use. If not, every poll searches.
func (c *counts) trusted() bool { return c.misses < maxMisses }

// readIsDue has counts that are not trusted read once an hour, in case they move again.
func (c *counts) readIsDue() bool { return c.trusted() || time.Since(c.readAt) >= time.Hour }

func (c *counts) searchIsDue() bool {
	followUpIsDue := c.expected > 0 && time.Since(c.searchedAt) >= c.followUp
	return c.rose || followUpIsDue || c.searchIsOverdue() || !c.trusted()
}

func (c *counts) searchIsOverdue() bool { return time.Since(c.searchedAt) >= maxSearchGap }

func (c *counts) markUnavailable() { c.misses, c.readAt = maxMisses, time.Now() }

func (c *counts) observe(labels []*gmailmcp.Label) {
	total, unread := 0, 0
	for _, label := range labels {
		if slices.Contains(c.labelIDs, label.LabelID) {
			total += label.MessagesTotal
			unread += label.MessagesUnread
		}
	}
	if !c.readAt.IsZero() {
		c.compare(total-c.total, unread-c.unread)
	}
	c.total, c.unread, c.readAt, c.handled = total, unread, time.Now(), 0
}

func (c *counts) compare(totalChange, unreadChange int) {
	wentUp := totalChange > 0 || unreadChange > 0
	if !c.trusted() { // The change spans many searches, so it says nothing of what is left to find.
		c.rose = wentUp
		return
	}
	if totalChange < 0 && c.handled > 0 {
		c.handlerKeeps = false
	}
	arrived := totalChange
	if !c.handlerKeeps {
		arrived += c.handled
	}
	if !wentUp && arrived <= 0 {
		return
	}
	c.rose, c.onlyAddedBack = true, !wentUp
	// A message has every watched label, and so adds to each count.
	c.expected += max(0, arrived) / len(c.labelIDs)
}

// learn takes the number of new messages from a search that reached the newest mail.
func (c *counts) learn(found int) {
	switch {
	case found == 0 && c.onlyAddedBack:
		c.handlerKeeps, c.expected = true, 0
	case found > 0 && c.rose:
		c.misses = 0
	case found > 0 && c.total == 0: // The label holds mail, so its count is missing.
		c.misses = maxMisses
	case found > 0 && c.expected <= 0 && c.hasSearched:
		c.misses = min(c.misses+1, maxMisses)
	}
	if c.hasSearched {
		c.planFollowUp(found)
	}
	c.rose, c.onlyAddedBack, c.hasSearched = false, false, true
}

// planFollowUp doubles the wait after each search that leaves expected mail
// unfound. So a watcher whose conditions leave out most mail soon stops following up.
func (c *counts) planFollowUp(found int) {
	// It goes below zero for mail that search has shown before the counts.
	c.expected = max(c.expected-found, -found)
	switch {
	case c.expected > 0:
		c.followUp = min(2*c.followUp, maxSearchGap)
		if c.followUp == maxSearchGap {
			c.expected = 0
		}
	case found > 0:
		c.followUp = minFollowUp
	}
}
