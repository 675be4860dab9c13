package mailtext

import (
	"fmt"

	"gmailmcp.example/gmailmcp"
)

// Options adjust a transcript. The zero value gives all of it.
type Options struct {
	// MaxBytes bounds the transcript, notices included. The oldest messages are
	// left out first, and the newest is cut if it does not fit alone. Room that
	// remains goes to quotes of the messages left out.
	// Zero means no limit; below zero, nothing fits.
	MaxBytes int
}

// Thread returns a transcript of t, oldest message first: who wrote, when, with
// what attachments, and the text. That is as [Body] gives it, but with emphasis
// as *this* and with the words of a stub too. Subject and recipients are shown
// when they change. A nil t gives "".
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
			tr.entries = append(tr.entries, newEntry(m, &h))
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
