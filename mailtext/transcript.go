package mailtext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gmailmcp.example/gmailmcp"
)

const (
	cutNotice     = "[cut here to fit]\n"
	nothingNotice = "[cut]"
)

// A transcript can be written from any of its messages on.
type transcript struct {
	preface string
	entries []entry
}

// from returns the transcript without the messages before first.
func (t *transcript) from(first int) string {
	var b strings.Builder
	b.WriteString(t.beginning(first))
	for i := first + 1; i < len(t.entries); i++ {
		b.WriteString(t.continuation(i))
	}
	return b.String()
}

// beginning returns the notices and the first message that is shown.
func (t *transcript) beginning(first int) string {
	if len(t.entries) == 0 {
		return t.preface
	}
	e := t.entries[first]
	return t.notices(first) + header(first+1, e.message, &gmailmcp.Message{}) + e.text()
}

// continuation returns message i as it is shown below the one before it.
func (t *transcript) continuation(i int) string {
	e := t.entries[i]
	return "\n" + header(i+1, e.message, t.entries[i-1].message) + e.text()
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
	newest := max(len(t.entries)-1, 0)
	first, below := -1, 0
	// A miss does not end the search: an earlier beginning can be shorter.
	for i := newest; i >= 0 && below <= limit; i-- {
		if len(t.beginning(i))+below <= limit {
			first = i
		}
		if i > 0 {
			below += len(t.continuation(i))
		}
	}
	switch {
	case first >= 0:
		t.unfold(first, limit-len(t.from(first)))
		return t.from(first)
	case len(t.notices(newest))+len(cutNotice) <= limit:
		return cut(t.beginning(newest), limit-len(cutNotice)) + cutNotice
	case len(nothingNotice) <= limit:
		return nothingNotice
	}
	return ""
}

// unfold spends room on quotes of the messages before first, newest first:
// their notices point at nothing that the reader has.
func (t *transcript) unfold(first, room int) {
	for _, e := range slices.Backward(t.entries[first:]) {
		for i, p := range e.pieces {
			if p.quoted != "" && p.source < first {
				e.pieces[i].lines = p.unfolded(room)
				room -= len(e.pieces[i].lines) - len(p.lines)
			}
		}
	}
}

// cut shortens lines, which are over limit, to at most limit bytes. It splits
// only a line of mail: half a header or notice would say something false.
func cut(lines string, limit int) string {
	start := strings.LastIndexByte(lines[:limit], '\n') + 1
	end := limit - len("\n")
	for end > start && !utf8.RuneStart(lines[end]) {
		end--
	}
	if end > start+len(gutter) && strings.HasPrefix(lines[start:], gutter) {
		return lines[:end] + "\n"
	}
	return lines[:start]
}
