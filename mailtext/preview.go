package mailtext

import (
	"fmt"
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/catalog"
)

// Sizes in bytes, beyond which a preview ends a field with "…".
const (
	previewSubject = 120
	previewText    = 72
)

// Previews returns a line for each thread of a search: its id, and the date,
// sender, subject and first words of the newest message that it holds.
//
//	18c2f0a1 2026-11-02 09:45 UTC bo@example.com [2 messages, unread] "Re: Venue" | Yes, book it.
//
// A search gives only the oldest five messages of a longer thread, and the line
// then says that newer ones are not shown. Text that was shortened ends in "…".
// Without a body, the first words are Gmail's snippet, which can hold text that
// the sender hid.
func Previews(threads []*gmailmcp.Thread, o Options) string {
	var lines []string
	size := 0
	for _, t := range threads {
		if t != nil {
			line := preview(t, o) + "\n"
			lines = append(lines, line)
			size += len(line)
		}
	}
	shown, notice := len(lines), ""
	for o.MaxBytes != 0 && size+len(notice) > o.MaxBytes {
		if shown == 0 {
			return nothing(o.MaxBytes)
		}
		shown--
		size -= len(lines[shown])
		notice = fmt.Sprintf("[%d of %d threads left out to fit]\n", len(lines)-shown, len(lines))
	}
	return strings.Join(lines[:shown], "") + notice
}

func preview(t *gmailmcp.Thread, o Options) string {
	messages := messagesOf(t)
	if len(messages) == 0 {
		return oneWord(t.ID) + " [no messages fetched]"
	}
	m := messages[len(messages)-1]
	headers := newHeaderWriter(o)
	fields := []string{oneWord(t.ID), headers.date(m), headers.mailboxes(displayNames(m), m.Sender)}
	if o.IDs && m.ID != "" {
		fields = append(fields, "id="+oneWord(m.ID))
	}
	if notes := previewNotes(t, messages); len(notes) > 0 {
		fields = append(fields, "["+strings.Join(notes, ", ")+"]")
	}
	if m.Subject != "" {
		fields = append(fields, inQuotes(shortened(m.Subject, previewSubject)))
	}
	if text := readContent(m, false).text; text != "" {
		fields = append(fields, gutter+shortened(text, previewText))
	}
	return strings.Join(fields, " ")
}

// previewNotes says how much of t the messages are, and in what state.
func previewNotes(t *gmailmcp.Thread, messages []*gmailmcp.Message) []string {
	var notes []string
	switch held := len(messages); {
	case t.MessageCount > held && held == catalog.PreviewMessages:
		notes = append(notes, fmt.Sprintf("%d of %d messages, newer not shown", held, t.MessageCount))
	case t.MessageCount > held && held == 1: // as under ThreadViewSummary
		notes = append(notes, fmt.Sprintf("newest of %d messages", t.MessageCount))
	case t.MessageCount > held:
		notes = append(notes, fmt.Sprintf("%d of %d messages", held, t.MessageCount))
	case !t.Whole():
		notes = append(notes, fmt.Sprintf("%d messages, may have newer", held))
	case held > 1:
		notes = append(notes, fmt.Sprintf("%d messages", held))
	}
	if slices.ContainsFunc(messages, isUnread) {
		notes = append(notes, "unread")
	}
	if isTrashed(messages[len(messages)-1]) {
		notes = append(notes, "in trash")
	}
	return notes
}

func isUnread(m *gmailmcp.Message) bool  { return slices.Contains(m.LabelIDs, gmailmcp.LabelUnread) }
func isTrashed(m *gmailmcp.Message) bool { return slices.Contains(m.LabelIDs, gmailmcp.LabelTrash) }

// shortened returns s on one line. Past limit bytes it ends in "…", between
// words if it can.
func shortened(s string, limit int) string {
	s = strings.Join(strings.Fields(s), " ")
	if len(s) <= limit {
		return s
	}
	if space := strings.LastIndexByte(s[:limit+1], ' '); space > limit/2 {
		return s[:space] + "…"
	}
	return prefix(s, limit) + "…"
}
