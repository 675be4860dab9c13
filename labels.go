package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type noArguments struct{}

func (*noArguments) check() *Error { return nil }

type labelList struct {
	Labels []*Label `json:"labels"`
}

// ListLabels returns Gmail's own labels and the user's. It is the cheapest call
// that proves the credentials.
//
// Scope: gmail.readonly, gmail.labels or gmail.modify. Cost: 1 unit.
func (c *Client) ListLabels(ctx context.Context) ([]*Label, error) {
	res, err := call[labelList](ctx, c, "list_labels", new(noArguments))
	if err != nil {
		return nil, err
	}
	return res.Labels, nil
}

// A CreateLabelRequest is a new label.
type CreateLabelRequest struct {
	// DisplayName nests at each "/", as in "Clients/Acme".
	DisplayName string `json:"displayName"`
	// AutoCreateParentLabels creates the labels above this one, unless it is [Off].
	AutoCreateParentLabels Toggle           `json:"autoCreateParentLabels,omitzero"`
	ColorPreset            LabelColorPreset `json:"colorPreset,omitzero"`
	// Color is the older way to give a colour. Prefer ColorPreset.
	Color                 LabelColor            `json:"color,omitzero"`
	LabelListVisibility   LabelListVisibility   `json:"labelListVisibility,omitzero"`
	MessageListVisibility MessageListVisibility `json:"messageListVisibility,omitzero"`
}

func (r *CreateLabelRequest) check() *Error { return requireID("displayName", &r.DisplayName) }

// CreateLabel makes a label, and fails if its name is taken. It is not safe to
// repeat; [Client.EnsureLabel] is.
//
// Scope: gmail.labels or gmail.modify. Cost: 5 units.
func (c *Client) CreateLabel(ctx context.Context, req *CreateLabelRequest) (*Label, error) {
	return call[Label](ctx, c, "create_label", copyOf(req))
}

// An UpdateLabelRequest changes a label. An empty field keeps its value.
type UpdateLabelRequest struct {
	LabelID     string           `json:"labelId"`
	DisplayName string           `json:"displayName,omitzero"`
	ColorPreset LabelColorPreset `json:"colorPreset,omitzero"`
	// Color is the older way to give a colour. Prefer ColorPreset.
	Color                 LabelColor            `json:"color,omitzero"`
	LabelListVisibility   LabelListVisibility   `json:"labelListVisibility,omitzero"`
	MessageListVisibility MessageListVisibility `json:"messageListVisibility,omitzero"`
}

func (r *UpdateLabelRequest) check() *Error { return requireID("labelId", &r.LabelID) }

// UpdateLabel changes a label's name, colour or visibility.
//
// Scope: gmail.labels or gmail.modify. Cost: 5 units.
func (c *Client) UpdateLabel(ctx context.Context, req *UpdateLabelRequest) (*Label, error) {
	return call[Label](ctx, c, "update_label", copyOf(req))
}

// LabelByName returns the label with that name, in any case, or [ErrNotFound].
// It makes one call of [Client.ListLabels].
func (c *Client) LabelByName(ctx context.Context, name string) (*Label, error) {
	label, err := c.findLabel(ctx, name)
	if label == nil && err == nil {
		return nil, &Error{Tool: "list_labels", kind: ErrNotFound, Message: fmt.Sprintf("no label is named %q", name)}
	}
	return label, err
}

// EnsureLabel returns the label with that name, in any case, and creates it and
// its parents if there is none. Callers that race all get the same label.
func (c *Client) EnsureLabel(ctx context.Context, name string) (*Label, error) {
	label, err := c.findLabel(ctx, name)
	if label != nil || err != nil {
		return label, err
	}
	label, err = c.CreateLabel(ctx, &CreateLabelRequest{DisplayName: name})
	if err == nil && label.LabelID != "" || errors.Is(err, ErrReadOnly) || errors.Is(err, ErrApprovalRequired) {
		return label, err
	}
	// Another caller may have won, or only our reply was lost.
	if label, _ := c.findLabel(ctx, name); label != nil {
		return label, nil
	}
	return nil, cmp.Or[error](err, &Error{Tool: "create_label", kind: ErrOutcomeUnknown, Message: "the result has no id", Hint: verifyLabel})
}

// findLabel returns nil, and no error, if there is no such label.
func (c *Client) findLabel(ctx context.Context, name string) (*Label, error) {
	labels, err := c.ListLabels(ctx)
	if err != nil {
		return nil, err
	}
	name = strings.TrimSpace(name)
	if i := slices.IndexFunc(labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
		return labels[i], nil
	}
	if i := slices.IndexFunc(labels, func(l *Label) bool { return l.LabelID == name }); i >= 0 {
		return nil, &Error{
			Tool: "list_labels", kind: fmt.Errorf("%w: %w", ErrNotFound, ErrInvalidArgument),
			Message: fmt.Sprintf("%q is the id of the label %q, not a name", name, labels[i].Name), Hint: hintLabelIDs,
		}
	}
	return nil, nil
}

func requireLabels(field string, ids []string) *Error {
	if len(ids) == 0 || slices.Contains(ids, "") {
		return invalid(field, "needs at least one label id, and no empty one")
	}
	if slices.Contains(ids, LabelSent) || slices.Contains(ids, LabelDraft) {
		return invalid(field, "holds SENT or DRAFT, which only Gmail can change")
	}
	return nil
}

// requirePlainLabels is for the tools that only add, or only remove.
func requirePlainLabels(ids []string) *Error {
	if slices.Contains(ids, LabelSpam) {
		return invalid("labelIds", "holds SPAM; %s", hintSensitive)
	}
	return requireLabels("labelIds", ids)
}

func (l SensitiveLabel) check() *Error {
	if l != SensitiveTrash && l != SensitiveSpam {
		return invalid("labelOption", "must be TRASH or SPAM")
	}
	return nil
}
