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

// An entry is what is stored for a key. It is zero until the key has a draft, so
// a request that Gmail refuses does not use the key up.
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

	// These are set afterwards.
	MessageID string    `json:"messageId,omitzero"`
	Sent      time.Time `json:"sent,omitzero"`
}

func entryRecord(s store.Store, key string) record.Record[lease.State[entry]] {
	return record.Record[lease.State[entry]]{Store: s, Key: "outbox/" + key, Version: formatVersion, Validate: validateEntry}
}

func validateEntry(s lease.State[entry]) error {
	e := s.Value
	if (e.Fingerprint != "") != (e.hasDraft() || e.isSent()) {
		return errors.New("it needs a fingerprint together with a draft or the time of its send")
	}
	return nil
}

func (e *entry) hasDraft() bool  { return e.DraftID != "" }
func (e *entry) isSent() bool    { return !e.Sent.IsZero() }
func (e *entry) isInDoubt() bool { return !e.Attempted.IsZero() }

// checkSendable returns nil if the mail with that fingerprint is still to be sent.
func (e *entry) checkSendable(fingerprint string) error {
	if e.Fingerprint != "" && e.Fingerprint != fingerprint {
		return ErrKeyReused
	}
	if e.isSent() {
		return errAlreadySent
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
