package gmailmcp

import (
	"cmp"
	"context"
)

// A SendMessageRequest is a new mail, or a DraftID alone.
type SendMessageRequest struct {
	// Recipients are taken as people write them, such as
	// "Ann Lee <ann@example.com>, bo@example.com", and sent as bare addresses.
	To  []string `json:"to,omitempty"`
	Cc  []string `json:"cc,omitempty"`
	Bcc []string `json:"bcc,omitempty"`

	Subject string `json:"subject,omitzero"`
	// Body is plain text, not Markdown.
	Body string `json:"body,omitzero"`
	// HTMLBody loses every image but inline attachments; see [Attachment].
	HTMLBody    string       `json:"htmlBody,omitzero"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// IncludeSignature adds the user's Gmail signature.
	IncludeSignature bool `json:"includeSignature,omitzero"`

	// ReplyThreadID puts the mail in a thread.
	ReplyThreadID string `json:"replyThreadId,omitzero"`
	// ReplyToMessageID does too, but needs more than the scope gmail.send.
	ReplyToMessageID string `json:"replyToMessageId,omitzero"`

	// DraftID sends that draft as it is. It rules out every other field.
	DraftID string `json:"draftId,omitzero"`
}

func (r *SendMessageRequest) mail() outgoing {
	return outgoing{&r.To, &r.Cc, &r.Bcc, r.Subject, r.Body, r.HTMLBody, &r.Attachments}
}

func (r *SendMessageRequest) check() *Error {
	if r.DraftID == "" {
		return cmp.Or(r.mail().check(), r.mail().requireRecipient())
	}
	for _, field := range []struct {
		name  string
		given bool
	}{
		{"to", len(r.To) > 0}, {"cc", len(r.Cc) > 0}, {"bcc", len(r.Bcc) > 0},
		{"subject", r.Subject != ""}, {"body", r.Body != ""}, {"htmlBody", r.HTMLBody != ""},
		{"attachments", len(r.Attachments) > 0}, {"includeSignature", r.IncludeSignature},
		{"replyThreadId", r.ReplyThreadID != ""}, {"replyToMessageId", r.ReplyToMessageID != ""},
	} {
		if field.given {
			return invalid(field.name, "would be ignored beside draftId; update the draft first")
		}
	}
	return requireID("draftId", &r.DraftID)
}

// SendMessage sends a mail at once and returns its ids, with little else
// filled in. It is not safe to repeat; see [ErrOutcomeUnknown].
//
// Scope: gmail.send, gmail.compose or gmail.modify. Cost: 100 units.
func (c *Client) SendMessage(ctx context.Context, req *SendMessageRequest) (*Message, error) {
	return compose[Message](ctx, c, "send_message", copyOf(req))
}

// A ReplyRequest answers a message. It needs Body or HTMLBody. Recipients and
// bodies are as in [SendMessageRequest].
type ReplyRequest struct {
	// MessageID is the message to answer: for a thread, its last.
	MessageID string `json:"messageId"`
	// ReplyAll answers everyone, not only the sender.
	ReplyAll bool `json:"replyAll,omitzero"`
	// To and Cc each replace the recipients that the endpoint would choose.
	To               []string     `json:"to,omitempty"`
	Cc               []string     `json:"cc,omitempty"`
	Bcc              []string     `json:"bcc,omitempty"`
	Body             string       `json:"body,omitzero"`
	HTMLBody         string       `json:"htmlBody,omitzero"`
	Attachments      []Attachment `json:"attachments,omitempty"`
	IncludeSignature bool         `json:"includeSignature,omitzero"`
}

func (r *ReplyRequest) mail() outgoing {
	return outgoing{&r.To, &r.Cc, &r.Bcc, "", r.Body, r.HTMLBody, &r.Attachments}
}

func (r *ReplyRequest) check() *Error {
	if r.Body == "" && r.HTMLBody == "" {
		return invalid("body or htmlBody", "is required")
	}
	return cmp.Or(requireID("messageId", &r.MessageID), r.mail().refuseBlanks(), r.mail().check())
}

// Reply sends an answer at once and returns its ids. It is not safe to repeat;
// see [ErrOutcomeUnknown].
//
// Scope: gmail.send, gmail.compose or gmail.modify. Cost: 160 units.
func (c *Client) Reply(ctx context.Context, req *ReplyRequest) (*Message, error) {
	return compose[Message](ctx, c, "reply", copyOf(req))
}

// A ForwardRequest passes a message on. Recipients are as in [SendMessageRequest].
type ForwardRequest struct {
	MessageID string   `json:"messageId"`
	To        []string `json:"to,omitempty"`
	Cc        []string `json:"cc,omitempty"`
	Bcc       []string `json:"bcc,omitempty"`
	// ForwardText and HTMLBody are a note above the forwarded mail.
	ForwardText string `json:"forwardText,omitzero"`
	HTMLBody    string `json:"htmlBody,omitzero"`
	// Attachments are added to the original's.
	Attachments      []Attachment `json:"attachments,omitempty"`
	IncludeSignature bool         `json:"includeSignature,omitzero"`
}

func (r *ForwardRequest) mail() outgoing {
	return outgoing{&r.To, &r.Cc, &r.Bcc, "", r.ForwardText, r.HTMLBody, &r.Attachments}
}

func (r *ForwardRequest) check() *Error {
	return cmp.Or(requireID("messageId", &r.MessageID), r.mail().check(), r.mail().requireRecipient())
}

// Forward sends a message on at once, with its attachments, and returns the new
// ids. It is not safe to repeat; see [ErrOutcomeUnknown].
//
// Scope: gmail.modify. Cost: 160 units.
func (c *Client) Forward(ctx context.Context, req *ForwardRequest) (*Message, error) {
	return compose[Message](ctx, c, "forward", copyOf(req))
}
