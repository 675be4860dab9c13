package outbox

import (
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/address"
)

// clockTolerance is how far this machine's clock may be ahead of Gmail's.
const clockTolerance = 5 * time.Minute

// candidates are the messages of a thread that a draft may have become, oldest first.
type candidates struct {
	// likely ones have the request's text, or began the thread that the draft began.
	likely []*gmailmcp.Message
	// possible ones have other text. The user may have edited the draft and sent it.
	possible []*gmailmcp.Message
}

// candidates picks the new messages that were sent to our recipients.
func (d *delivery) candidates(thread []*gmailmcp.Message) candidates {
	var original *gmailmcp.Message
	if i := slices.IndexFunc(thread, func(m *gmailmcp.Message) bool { return m.ID == repliesTo(d.req) }); i >= 0 {
		original, thread = thread[i], thread[i+1:]
	}
	var found candidates
	for i, m := range thread {
		if !d.isSentToOurRecipients(m.LabelIDs, m.ToRecipients, m.CcRecipients) {
			continue
		}
		beganThread := i == 0 && repliesTo(d.req) == ""
		isOld := !timeOf(m).IsZero() && timeOf(m).Before(d.entry.Drafted.Add(-clockTolerance))
		// A reply that the client addressed has no recipients on record.
		isAddressed := len(d.entry.Recipients) > 0 || answersSender(m, original)
		switch {
		case beganThread, !isOld && hasText(m, d.req):
			found.likely = append(found.likely, m)
		case isAddressed && timeOf(m).After(d.entry.Drafted):
			found.possible = append(found.possible, m)
		}
	}
	return found
}

func answersSender(m, original *gmailmcp.Message) bool {
	return original != nil && slices.Contains(address.Set(m.ToRecipients), strings.ToLower(original.Sender))
}

// hasText reports whether m has the body of req. Reports differ on whether the
// quote in a reply comes below the new text or above it.
func hasText(m *gmailmcp.Message, req *gmailmcp.CreateDraftRequest) bool {
	body := withoutSpace(req.Body)
	if body == "" {
		return req.HTMLBody != "" && strings.Contains(withoutSpace(m.HTMLBody), withoutSpace(req.HTMLBody))
	}
	text := withoutSpace(m.PlaintextBody)
	// Only whole lines count: "Yes" is not the text of "Yes, but later".
	before := 0
	for line := range strings.Lines(m.PlaintextBody) {
		if text[before:] == body {
			return true
		}
		before += len(withoutSpace(line))
		if text[:before] == body {
			return true
		}
	}
	return false
}

// withoutSpace makes text comparable after Gmail has wrapped its lines.
func withoutSpace(s string) string { return strings.Join(strings.Fields(s), "") }
