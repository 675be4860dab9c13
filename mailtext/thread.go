package mailtext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gmailmcp.example/gmailmcp"
)

const (
	// gutter begins each line of mail. Unlike escaping what resembles a header,
	// it leaves no look-alike to think of.
	gutter = "| "

	// contextBytes is how much of a dropped quote is shown above an answer to it.
	contextBytes = 80
)

// Options adjust a transcript. The zero value gives all of it.
type Options struct {
	// MaxBytes bounds the transcript, notices included. The oldest messages are
	// left out first, and the newest is cut if it does not fit alone.
	// Zero means no limit; below zero, nothing fits.
	MaxBytes int
}

// Thread returns a transcript of t, oldest message first: who wrote, when, with
// what attachments, and the text as [Body] gives it. Subject and recipients are
// shown when they change. A nil t gives "".
//
// A quote that an earlier message of t has word for word gives way to a notice
// such as "[quote of message 2]". All else stays: the sender's own words, a
// quote that was altered or comes from outside t, and enough of a quote to
// understand an answer below it.
//
// Each line of mail begins with "|". Any other line is the transcript's own: a
// header, or a notice in square brackets that says what is not shown.
func Thread(t *gmailmcp.Thread, o Options) string {
	if t == nil {
		return ""
	}
	var tr transcript
	h := history{openings: map[string][2]place{}}
	for _, m := range t.Messages {
		if m != nil {
			tr.entries = append(tr.entries, entry{m, messageText(m, &h)})
		}
	}
	tr.preface = preface(t, len(tr.entries))
	if o.MaxBytes == 0 {
		return tr.from(0)
	}
	return tr.fit(max(o.MaxBytes, 0))
}

// preface says which messages of the thread t lacks.
func preface(t *gmailmcp.Thread, held int) string {
	switch {
	case t.MessageCount > held:
		return fmt.Sprintf("[%d of the thread's %d messages; the rest are drafts, withheld or not fetched]\n", held, t.MessageCount)
	case !t.Whole() || held == 0:
		return "[the thread may have messages that were not fetched]\n"
	}
	return ""
}

// messageText returns the lines below the header of m, and adds m to h.
func messageText(m *gmailmcp.Message, h *history) string {
	var b strings.Builder
	text, stub := readable(m)
	d := parse(text)
	done := 0
	for _, q := range h.add(d) {
		dropped := span{d.passages[q.first].inBody.start, d.passages[q.last].inBody.end}
		writeMail(&b, text[done:dropped.start])
		done = dropped.end
		switch {
		case q.whole:
			fmt.Fprintf(&b, "[quote of message %d]\n", q.source+1)
		case q.last == len(d.passages)-1:
			fmt.Fprintf(&b, "[quote from message %d]\n", q.source+1)
		default:
			fmt.Fprintf(&b, "[quote from message %d, ending:]\n", q.source+1)
			writeMail(&b, "> …"+ending(text[dropped.start:dropped.end]))
		}
	}
	writeMail(&b, text[done:])

	switch s := snippet(m); {
	case text == "" && s == "":
		b.WriteString("[no text]\n")
	case text == "":
		b.WriteString(snippetNotice + "\n")
		writeMail(&b, s)
	case !strings.Contains(d.wording.text, parse(stub).wording.text):
		b.WriteString("[its plain-text part says instead:]\n")
		writeMail(&b, stub)
	}
	return b.String()
}

// writeMail writes text behind the gutter. Blank lines go from its ends, and a
// run of them becomes one.
func writeMail(b *strings.Builder, text string) {
	lines := scanLines(text)
	for i, l := range lines {
		b.WriteString(gutter + strings.TrimRight(text[l.inBody.start:l.inBody.end], " \t") + "\n")
		if l.endsParagraph && i < len(lines)-1 {
			b.WriteString("|\n")
		}
	}
}

// ending returns the last words of a quote, on one line.
func ending(quoted string) string {
	var words []string
	for _, l := range scanLines(quoted) {
		words = slices.AppendSeq(words, strings.FieldsSeq(l.text))
	}
	s := strings.Join(words, " ")
	start := max(len(s)-contextBytes, 0)
	for start > 0 && (!utf8.RuneStart(s[start]) || s[start-1] != ' ' && len(s)-start < 2*contextBytes) {
		start-- // Back to the start of a word, or in a long one, of a character.
	}
	return s[start:]
}
