package agent

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/record"
	"gmailmcp.example/gmailmcp/store"
)

const (
	// repeatWindow is how long after a send the same mail counts as a repeat.
	repeatWindow = 15 * time.Minute
	// resolveTimeout bounds the note of a send, which outlives the caller's context.
	resolveTimeout = 10 * time.Second
	sendLogVersion = 1
)

// A sendLog is the recent sends of one text. It decides whether a call repeats
// one of them. The outbox then sees to it that each goes once.
type sendLog struct{ record record.Record[[]send] }

// A send is one intent to send, however many calls it takes. It is stored.
type send struct {
	Code string `json:"code"`
	// ReplyTo is the message that it answers, or empty.
	ReplyTo string `json:"replyTo,omitzero"`

	// Resolved is when a call first learnt that it was sent. The fields after
	// it are set at the same time.
	Resolved  time.Time `json:"resolved,omitzero"`
	Sent      time.Time `json:"sent,omitzero"`
	MessageID string    `json:"messageId,omitzero"`
	ThreadID  string    `json:"threadId,omitzero"`
}

func (s send) isResolved() bool { return !s.Resolved.IsZero() }
func (s send) isExpired() bool  { return s.isResolved() && time.Since(s.Resolved) > repeatWindow }

func newSendLog(s store.Store, mailKey string) sendLog {
	return sendLog{record: record.Record[[]send]{Store: s, Key: "agent/" + mailKey, Version: sendLogVersion}}
}

// mailKey identifies a mail by its thread, and not by the message that it answers.
// A thread's newest message changes with the very send that must not be repeated.
func (a mailArguments) mailKey(original target) string {
	if original.messageID != "" && a.keepsSubject(original) {
		a.Subject = ""
	}
	return digest(addressSet(a.To), addressSet(a.Cc), []string{original.threadID, strconv.FormatBool(a.ReplyAll), a.Subject, a.Body})
}

// digest is part of stored keys, so it must never change.
func digest(lists ...[]string) string {
	hash := sha256.New()
	for _, list := range lists {
		fmt.Fprintf(hash, "%d\n", len(list))
		for _, text := range list {
			fmt.Fprintf(hash, "%d\n%s", len(text), text)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (l sendLog) outboxKey(s send) string { return l.record.Key + "/" + s.Code }

// begin returns the send that a call repeats. If there is none, or resend is its
// code, it records and returns a new one.
func (l sendLog) begin(ctx context.Context, original target, resend string) (current send, err error) {
	err = l.record.Update(ctx, func(sends *[]send) error {
		*sends = slices.DeleteFunc(*sends, send.isExpired)
		current = send{Code: newCode(), ReplyTo: original.messageID}
		for i, earlier := range slices.Backward(*sends) {
			if !earlier.isMeantBy(original) {
				continue
			}
			if earlier.Code != resend {
				current = earlier
				return nil
			}
			current.ReplyTo = earlier.ReplyTo
			(*sends)[i] = current
			return nil
		}
		*sends = append(*sends, current)
		return nil
	})
	return current, err
}

// isMeantBy is false only if a call names another message of the thread, whose
// writer may well get the same words.
func (s send) isMeantBy(original target) bool {
	return original.isThread || original.messageID == s.ReplyTo || original.messageID == s.MessageID
}

// resolve notes that s was sent, which starts its window, and returns it.
func (l sendLog) resolve(ctx context.Context, s send, sent *gmailmcp.Message) send {
	s.Resolved, s.Sent, s.MessageID, s.ThreadID = time.Now().UTC(), sent.Date, sent.ID, sent.ThreadID
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resolveTimeout)
	defer cancel()
	// If this fails, s stays unresolved, and the outbox tells the next call that it was sent.
	_ = l.record.Update(ctx, func(sends *[]send) error {
		if i := slices.IndexFunc(*sends, func(stored send) bool { return stored.Code == s.Code }); i >= 0 {
			(*sends)[i] = s
		}
		return nil
	})
	return s
}
