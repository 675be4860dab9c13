package mailtext

import (
	"fmt"
	"slices"
	"time"

	"gmailmcp.example/gmailmcp"
)

// Each message goes through four stages on its way into a transcript:
//
//  1. readContent (body.go) picks the part to read and cleans it.
//  2. parse (passage.go) divides the text into passages and takes away its layout.
//  3. history.fold (fold.go) finds the quotes, attributions and closings that
//     earlier messages have too.
//  4. newEntry (entry.go) sets what is left behind the gutter, with notices.
//
// A transcript (transcript.go) then adds the headers and fits the result to MaxBytes.

// Options adjust [Thread] and [Previews].
type Options struct {
	// MaxBytes bounds the text, and a notice says what was left out to fit.
	// Thread leaves out the oldest messages first, and cuts the newest if it does
	// not fit alone. Previews leaves out the last threads.
	// Zero means no limit; below zero, nothing fits.
	MaxBytes int
	// Location is the time zone of dates. Nil means UTC.
	Location *time.Location
	// IDs shows the id of each message, which a model needs to answer or label it.
	IDs bool
	// FullLinks keeps long links whole in a transcript. Otherwise a link of over
	// 100 bytes is its host and a number for [Links], as in "<shop.example 3>".
	FullLinks bool
}

// Thread returns a transcript of t, oldest message first: who wrote, when, with
// what attachments, and the text. The text is as [Body] gives it, but with
// emphasis as *this* and with the words of a stub too. A nil t gives "".
//
// Each thing is said once. A header leaves out what has not changed. A quote or
// a signature that an earlier message of t has word for word gives way to a
// notice such as "[quote of #2]". All else stays: the sender's own words, a
// quote that was altered or comes from outside t, and enough of a quote to
// understand an answer below it.
//
// Each line of mail begins with "|". Any other line is the transcript's own: a
// header, or a notice in square brackets that says what is not shown.
func Thread(t *gmailmcp.Thread, o Options) string {
	if t == nil {
		return ""
	}
	messages := messagesOf(t)
	tr := transcript{options: o, preface: preface(t, len(messages))}
	var h *history // A message alone has nothing to repeat.
	if len(messages) > 1 {
		h = newHistory()
	}
	for _, m := range messages {
		c := readContent(m, true)
		if !o.FullLinks {
			tr.links.add(c)
		}
		tr.entries = append(tr.entries, newEntry(m, c, h, &tr.links))
	}
	if o.MaxBytes == 0 {
		return tr.from(0)
	}
	return tr.fit(o.MaxBytes)
}

// messagesOf returns the messages of t that are not nil.
func messagesOf(t *gmailmcp.Thread) []*gmailmcp.Message {
	return slices.DeleteFunc(slices.Clone(t.Messages), func(m *gmailmcp.Message) bool { return m == nil })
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
