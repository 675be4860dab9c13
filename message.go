package gmailmcp

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
)

// A GetMessageRequest names a message to read.
type GetMessageRequest struct {
	MessageID     string        `json:"messageId"`
	MessageFormat MessageFormat `json:"messageFormat,omitzero"`
}

func (r *GetMessageRequest) normalize() { r.MessageID = strings.TrimSpace(r.MessageID) }

func (r *GetMessageRequest) validate() error { return required("messageId", r.MessageID) }

func (m *Message) usable() bool { return !reflect.ValueOf(m).Elem().IsZero() }

// GetMessage returns one message. It cannot read a draft, and the endpoint
// refuses [FormatRaw] for a message with attachments.
//
// Scope: gmail.readonly or gmail.modify. Cost: 60 units.
func (c *Client) GetMessage(ctx context.Context, req *GetMessageRequest) (*Message, error) {
	req = copyOf(req)
	req.MessageFormat = cmp.Or(req.MessageFormat, FormatFullContent)
	return invoke[Message](ctx, c, "get_message", req)
}

// An UpdateMessageLabelsRequest changes a message's labels, by id. It needs at
// least one of the two lists.
type UpdateMessageLabelsRequest struct {
	MessageID      string   `json:"messageId"`
	AddLabelIDs    []string `json:"addLabelIds,omitempty"`
	RemoveLabelIDs []string `json:"removeLabelIds,omitempty"`
}

func (r *UpdateMessageLabelsRequest) normalize() { r.MessageID = strings.TrimSpace(r.MessageID) }

func (r *UpdateMessageLabelsRequest) validate() error {
	return cmp.Or(
		required("messageId", r.MessageID),
		validateLabels("addLabelIds or removeLabelIds", slices.Concat(r.AddLabelIDs, r.RemoveLabelIDs)),
	)
}

// An UpdateMessageLabelsResponse holds a message's labels after a change.
type UpdateMessageLabelsResponse struct {
	MessageID string   `json:"messageId,omitzero"`
	LabelIDs  []string `json:"labelIds,omitzero"`
}

// UpdateMessageLabels adds and removes labels in one atomic step.
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) UpdateMessageLabels(ctx context.Context, req *UpdateMessageLabelsRequest) (*UpdateMessageLabelsResponse, error) {
	return invoke[UpdateMessageLabelsResponse](ctx, c, "update_message_labels", copyOf(req))
}

type oneMessage struct {
	MessageID string `json:"messageId"`
}

func (r *oneMessage) normalize() { r.MessageID = strings.TrimSpace(r.MessageID) }

func (r *oneMessage) validate() error { return required("messageId", r.MessageID) }

type messageLabels struct {
	MessageID string   `json:"messageId"`
	LabelIDs  []string `json:"labelIds"`
}

func (r *messageLabels) normalize() { r.MessageID = strings.TrimSpace(r.MessageID) }

func (r *messageLabels) validate() error {
	return cmp.Or(required("messageId", r.MessageID), validatePlainLabels(r.LabelIDs))
}

type sensitiveMessage struct {
	MessageID   string         `json:"messageId"`
	LabelOption SensitiveLabel `json:"labelOption"`
}

func (r *sensitiveMessage) normalize() { r.MessageID = strings.TrimSpace(r.MessageID) }

func (r *sensitiveMessage) validate() error {
	return cmp.Or(required("messageId", r.MessageID), r.LabelOption.validate())
}

// LabelMessage adds labels, by id, to one message. A category displaces the
// one that the message had. Trash and spam have methods of their own.
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) LabelMessage(ctx context.Context, messageID string, labelIDs ...string) error {
	return change(ctx, c, "label_message", &messageLabels{MessageID: messageID, LabelIDs: labelIDs})
}

// UnlabelMessage removes labels, by id, from one message. It cannot remove [LabelSpam].
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) UnlabelMessage(ctx context.Context, messageID string, labelIDs ...string) error {
	return change(ctx, c, "unlabel_message", &messageLabels{MessageID: messageID, LabelIDs: labelIDs})
}

// TrashMessage moves a message to the trash. Given a [Draft.MessageID], it
// discards the draft. The endpoint asks for an approval every time.
//
// Scope: gmail.modify. Cost: 20 units.
func (c *Client) TrashMessage(ctx context.Context, messageID string) error {
	return change(ctx, c, "trash_message", &oneMessage{MessageID: messageID})
}

// UntrashMessage takes a message out of the trash. It does not restore [LabelInbox].
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) UntrashMessage(ctx context.Context, messageID string) error {
	return change(ctx, c, "untrash_message", &oneMessage{MessageID: messageID})
}

// MarkMessageSpam marks a message as spam.
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) MarkMessageSpam(ctx context.Context, messageID string) error {
	return change(ctx, c, "mark_message_spam", &oneMessage{MessageID: messageID})
}

// UnmarkMessageSpam takes a message out of spam. It does not restore [LabelInbox].
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) UnmarkMessageSpam(ctx context.Context, messageID string) error {
	return change(ctx, c, "unmark_message_spam", &oneMessage{MessageID: messageID})
}

// ApplySensitiveMessageLabel moves a message to trash or spam. Google prefers
// [Client.TrashMessage] and [Client.MarkMessageSpam].
//
// Scope: gmail.modify. Cost: 5 units.
func (c *Client) ApplySensitiveMessageLabel(ctx context.Context, messageID string, label SensitiveLabel) error {
	return change(ctx, c, "apply_sensitive_message_label", &sensitiveMessage{MessageID: messageID, LabelOption: label})
}
