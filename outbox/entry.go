package outbox

import (
	"errors"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/lease"
	"gmailmcp.example/gmailmcp/internal/record"
	"gmailmcp.example/gmailmcp/store"
)

// formatVersion is the version of both kinds of record. Every later release must
// open the samples in testdata.
const formatVersion = 1

// An entry is what is stored for a key. It is zero until the key has a draft or
// a denial, so a request that Gmail refuses does not use the key up.
type entry struct {
	Fingerprint string `json:"fingerprint"`
	ThreadID    string `json:"threadId,omitzero"`

	// These fields are set until the mail is known to be sent.
	DraftID string    `json:"draftId,omitzero"`
	Drafted time.Time `json:"drafted,omitzero"`
	// Recipients are hashes of the To and Cc addresses that the draft is known to have.
	Recipients []string `json:"recipients,omitempty"`
	// Attempted is set while a send of the draft may be under way at Gmail.
	Attempted time.Time `json:"attempted,omitzero"`
	// Waited is how long calls that gave up have waited for that send to end.
	Waited lease.Millis `json:"waitedMs,omitzero"`
	// Gone is set while only the thread is left to look at.
	Gone bool `json:"gone,omitzero"`
	// Denied means that a person said no.
	Denied bool `json:"denied,omitzero"`

	// These are set afterwards.
	MessageID string    `json:"messageId,omitzero"`
	Sent      time.Time `json:"sent,omitzero"`
}

func entryRecord(s store.Store, key string) record.Record[lease.State[entry]] {
	return record.Record[lease.State[entry]]{Store: s, Key: "outbox/" + key, Version: formatVersion, Validate: validateEntry}
}

func validateEntry(s lease.State[entry]) error {
	e := s.Value
	if (e.Fingerprint != "") != (e.hasDraft() || e.isSent() || e.Denied) {
		return errors.New("it needs a fingerprint together with a draft, a denial or the time of its send")
	}
	return nil
}

func (e *entry) hasDraft() bool  { return e.DraftID != "" }
func (e *entry) isSent() bool    { return !e.Sent.IsZero() }
func (e *entry) isInDoubt() bool { return !e.Attempted.IsZero() }

func (e *entry) beginDoubt() { e.Attempted, e.Waited = time.Now().UTC(), 0 }
func (e *entry) endDoubt()   { e.Attempted, e.Waited = time.Time{}, 0 }

// checkSendable returns nil if the mail with that fingerprint is still to be sent.
func (e *entry) checkSendable(fingerprint string) error {
	if e.Fingerprint != "" && e.Fingerprint != fingerprint {
		return ErrKeyReused
	}
	if e.isSent() {
		return errAlreadySent
	}
	if e.Denied {
		return &gmailmcp.Error{Kind: gmailmcp.ErrDenied, Message: "this mail was denied earlier", Hint: "to ask again, Forget the key"}
	}
	return nil
}

func (e *entry) markSent(messageID, threadID string, at time.Time) {
	if threadID == "" {
		threadID = e.ThreadID
	}
	*e = entry{Fingerprint: e.Fingerprint, ThreadID: threadID, MessageID: messageID, Sent: at.UTC()}
}

func (e *entry) message() *gmailmcp.Message {
	return &gmailmcp.Message{ID: e.MessageID, ThreadID: e.ThreadID, Date: e.Sent}
}
