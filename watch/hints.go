package watch

import (
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
)

const (
	// maxSearchGap is the longest time without a search, whatever the counts say.
	maxSearchGap = 30 * time.Minute
	// minFollowUp is doubled by each search that does not find what the counts announced.
	minFollowUp = 30 * time.Second
	// maxSurprises in a row end the trust in the counts.
	maxSurprises = 2
)

// hints decides, from the counts of the watched labels, when to search. The
// counts can cancel out, lag or be missing, so a wrong hint may cost time or
// requests, but never mail.
type hints struct {
	labelIDs []string

	hasBaseline   bool
	total, unread int

	// handled is how many messages the handler got since the counts were read.
	handled int
	// archives means that the handler seems to take its messages out of the label,
	// so that a count which has not fallen stands for new mail.
	archives bool

	// rose means that the counts call for a search, and guessed that they do so
	// only if the handler archives.
	rose, guessed bool
	// announced is how many messages the counts have shown and no search has.
	announced int
	followUp  time.Duration
	// surprises counts the searches in a row that found unannounced mail.
	surprises int

	searchedOnce bool
	lastAttempt  time.Time
	// reachedNewest means that the last search got to its end, and was not for a span of a backlog.
	reachedNewest bool
}

// savedHints is what a restart keeps, so that it need not begin with a search.
type savedHints struct {
	Surprises int `json:"surprises,omitzero"`
	// The rest is set only if the counts were read last, and called for no search.
	SearchedAt time.Time `json:"searchedAt,omitzero"`
	Total      int       `json:"total,omitzero"`
	Unread     int       `json:"unread,omitzero"`
}

func newHints(watched []string, saved savedHints) hints {
	// The inbox's tabs come without counts.
	ids := slices.DeleteFunc(slices.Clone(watched), func(id string) bool { return strings.HasPrefix(id, "CATEGORY_") })
	if len(ids) == 0 {
		ids = []string{gmailmcp.LabelInbox}
	}
	h := hints{labelIDs: ids, followUp: minFollowUp, surprises: saved.Surprises}
	if !saved.SearchedAt.IsZero() && !saved.SearchedAt.After(time.Now()) {
		h.total, h.unread, h.lastAttempt = saved.Total, saved.Unread, saved.SearchedAt
		h.hasBaseline, h.searchedOnce, h.reachedNewest = true, true, true
	}
	return h
}

func (h *hints) saved() savedHints {
	isQuiet := h.hasBaseline && h.reachedNewest && !h.rose && h.announced <= 0 && h.handled == 0
	if !isQuiet {
		return savedHints{Surprises: h.surprises}
	}
	return savedHints{Surprises: h.surprises, SearchedAt: h.lastAttempt.UTC(), Total: h.total, Unread: h.unread}
}

func (h *hints) observe(labels []*gmailmcp.Label) {
	total, unread := 0, 0
	for _, label := range labels {
		if slices.Contains(h.labelIDs, label.LabelID) {
			total += label.MessagesTotal
			unread += label.MessagesUnread
		}
	}
	if h.hasBaseline {
		h.compare(total-h.total, unread-h.unread)
	}
	h.total, h.unread, h.hasBaseline, h.handled = total, unread, true, 0
}

func (h *hints) compare(totalChange, unreadChange int) {
	if totalChange < 0 && h.handled > 0 {
		h.archives = true
	}
	arrived := totalChange
	if h.archives {
		arrived += h.handled
	}
	if arrived <= 0 && unreadChange <= 0 {
		return
	}
	h.rose, h.guessed = true, totalChange <= 0 && unreadChange <= 0
	// A message has every watched label, and so adds to each count.
	h.announced += max(0, arrived) / len(h.labelIDs)
}

func (h *hints) doWithoutCounts() { h.surprises = maxSurprises }

// trusted reports whether the counts are of use. If not, every poll searches.
func (h *hints) trusted() bool { return h.surprises < maxSurprises }

func (h *hints) searchIsOverdue() bool { return time.Since(h.lastAttempt) >= maxSearchGap }

func (h *hints) searchIsDue() bool {
	followUpIsDue := h.announced > 0 && time.Since(h.lastAttempt) >= h.followUp
	return h.rose || !h.reachedNewest || followUpIsDue || h.searchIsOverdue() || !h.trusted()
}

func (h *hints) beginSearch() { h.lastAttempt, h.reachedNewest = time.Now(), false }

// endSearch learns from a search that reached the newest mail, and found so many new messages.
func (h *hints) endSearch(found int) {
	switch {
	case found == 0 && h.guessed:
		h.archives, h.announced = false, 0
	case found > 0 && h.rose:
		h.surprises = 0
	case found > 0 && h.total == 0: // The label holds mail, so its count is missing.
		h.surprises = maxSurprises
	case found > 0 && h.announced <= 0 && h.searchedOnce:
		h.surprises = min(h.surprises+1, maxSurprises)
	}
	if h.searchedOnce { // The first search finds what came before the counts were read.
		h.planFollowUp(found)
	}
	h.rose, h.guessed = false, false
	h.reachedNewest, h.searchedOnce = true, true
}

// planFollowUp has another search follow if this one did not find all that was
// announced, since search can lag. The gap is reset only by success, so a watcher
// whose conditions leave out most mail soon stops following up.
func (h *hints) planFollowUp(found int) {
	// It stays negative for mail that the counts are yet to show.
	h.announced = max(h.announced-found, -found)
	switch {
	case h.announced > 0:
		h.followUp = min(2*h.followUp, maxSearchGap)
		if h.followUp == maxSearchGap {
			h.announced = 0
		}
	case found > 0:
		h.followUp = minFollowUp
	}
}
