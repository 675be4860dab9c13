package mailtext

import (
	"fmt"
	"slices"
	"sort"
	"strings"
)

const (
	cutNotice     = "[cut here to fit]\n"
	nothingNotice = "[cut]"
)

// A transcript can be written from any of its messages on.
type transcript struct {
	options Options
	preface string
	entries []entry
	links   linkTable
}

// from returns the transcript without the messages before first.
func (t *transcript) from(first int) string {
	var b strings.Builder
	b.WriteString(t.notices(first))
	headers := newHeaderWriter(t.options)
	for i, e := range t.entries[first:] {
		b.WriteString(headers.header(first+i+1, e.message))
		for _, p := range e.pieces {
			b.WriteString(p.lines)
		}
	}
	return b.String()
}

func (t *transcript) notices(leftOut int) string {
	switch leftOut {
	case 0:
		return t.preface
	case 1:
		return t.preface + "[message 1 left out to fit]\n"
	}
	return t.preface + fmt.Sprintf("[messages 1-%d left out to fit]\n", leftOut)
}

// fit returns as many of the newest messages as limit has room for.
func (t *transcript) fit(limit int) string {
	if whole := t.from(0); len(whole) <= limit {
		return whole
	}
	first := sort.Search(len(t.entries), func(i int) bool { return len(t.from(i)) <= limit })
	if first < len(t.entries) {
		t.unfold(first, limit-len(t.from(first)))
		return t.from(first)
	}
	newest := max(len(t.entries)-1, 0)
	if len(t.notices(newest))+len(cutNotice) > limit {
		return nothing(limit)
	}
	return cut(t.from(newest), limit-len(cutNotice)) + cutNotice
}

// nothing is the result for a limit that has no room for a full notice.
func nothing(limit int) string {
	if limit < len(nothingNotice) {
		return ""
	}
	return nothingNotice
}

// unfold spends room on what was folded for being in a message before first,
// newest first: those notices point at nothing that the reader has.
func (t *transcript) unfold(first, room int) {
	for _, e := range slices.Backward(t.entries[first:]) {
		for i, p := range e.pieces {
			if p.folded != "" && p.source < first {
				e.pieces[i].lines = p.unfolded(room, &t.links)
				room -= len(e.pieces[i].lines) - len(p.lines)
			}
		}
	}
}

// cut shortens lines, which are over limit, to at most limit bytes. It splits
// only a line of mail: half a header or notice would say something false.
func cut(lines string, limit int) string {
	start := strings.LastIndexByte(lines[:limit], '\n') + 1
	line := prefix(lines[start:], max(limit-start-len("\n"), 0))
	if len(line) > len(gutter) && strings.HasPrefix(line, gutter) {
		return lines[:start] + line + "\n"
	}
	return lines[:start]
}
