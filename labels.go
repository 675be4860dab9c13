package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gmailmcp.example/gmailmcp/internal/catalog"
	"gmailmcp.example/gmailmcp/internal/fault"
)

type noArguments struct{}

func (*noArguments) normalize() {}

func (*noArguments) validate() error { return nil }

type labelList struct {
	Labels []*Label `json:"labels"`
}

func (l *labelList) usable() bool { return !slices.Contains(l.Labels, nil) }

// ListLabels returns Gmail's own labels and the user's. It is the cheapest call
// that proves the credentials.
//
// Scope: gmail.readonly, gmail.labels or gmail.modify. Cost: 1 unit.
func (c *Client) ListLabels(ctx context.Context) ([]*Label, error) {
	res, err := invoke[labelList](ctx, c, "list_labels", new(noArguments))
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

func (r *CreateLabelRequest) normalize() { r.DisplayName = strings.TrimSpace(r.DisplayName) }

func (r *CreateLabelRequest) validate() error {
	return cmp.Or(required("displayName", r.DisplayName), validateLabelName(r.DisplayName))
}

// CreateLabel makes a label, and fails if its name is taken. It is not safe to
// repeat; [Client.EnsureLabel] is.
//
// Scope: gmail.labels or gmail.modify. Cost: 5 units.
func (c *Client) CreateLabel(ctx context.Context, req *CreateLabelRequest) (*Label, error) {
	return invoke[Label](ctx, c, "create_label", copyOf(req))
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

func (r *UpdateLabelRequest) normalize() { r.LabelID = strings.TrimSpace(r.LabelID) }

func (r *UpdateLabelRequest) validate() error {
	return cmp.Or(required("labelId", r.LabelID), validateLabelName(r.DisplayName))
}

// UpdateLabel changes a label's name, colour or visibility.
//
// Scope: gmail.labels or gmail.modify. Cost: 5 units.
func (c *Client) UpdateLabel(ctx context.Context, req *UpdateLabelRequest) (*Label, error) {
	return invoke[Label](ctx, c, "update_label", copyOf(req))
}

// LabelByName returns the label with that name, or [ErrNotFound]. As in Gmail,
// case does not count, and "-", "/" and a space are alike. It makes one call of
// [Client.ListLabels].
func (c *Client) LabelByName(ctx context.Context, name string) (*Label, error) {
	label, err := c.findLabel(ctx, name)
	if label == nil && err == nil {
		return nil, &Error{Tool: "list_labels", Kind: ErrNotFound, Message: fmt.Sprintf("no label is named %q", name)}
	}
	return label, err
}

// EnsureLabel returns the label that [Client.LabelByName] would, and creates it
// and its parents if there is none. Callers that race all get the same label.
// The names of Gmail's labels that cannot be applied, such as Trash, are errors.
func (c *Client) EnsureLabel(ctx context.Context, name string) (*Label, error) {
	c = c.forJob(catalog.Call{Tool: catalog.Find("create_label"), Arguments: []byte(name)})
	label, err := c.findLabel(ctx, name)
	if err != nil {
		return nil, err
	}
	if label != nil && !slices.Contains(unappliedLabels, label.LabelID) {
		return label, nil
	}
	label, err = c.CreateLabel(ctx, &CreateLabelRequest{DisplayName: name})
	if err == nil && label.LabelID != "" {
		return label, nil
	}
	if err == nil {
		err = &Error{Tool: "create_label", Kind: ErrOutcomeUnknown, Message: "the result has no id", Hint: "it is safe to repeat"}
	}
	if !mayExistNow(err) {
		return nil, err
	}
	if label, _ := c.findLabel(ctx, name); label != nil {
		return label, nil
	}
	return nil, err
}

// mayExistNow reports whether a label that could not be created is worth looking
// for: another caller may have won, or only the reply was lost.
func mayExistNow(err error) bool {
	refusedByEndpoint := asError(err).HTTPStatus != 0
	return refusedByEndpoint || errors.Is(err, ErrOutcomeUnknown)
}

// findLabel returns nil, and no error, if there is no such label.
func (c *Client) findLabel(ctx context.Context, name string) (*Label, error) {
	labels, err := c.ListLabels(ctx)
	if err != nil {
		return nil, err
	}
	name = strings.TrimSpace(name)
	if label := labelNamed(labels, name); label != nil {
		return label, nil
	}
	if label := labelWithID(labels, name); label != nil {
		return nil, &Error{
			Tool:    "list_labels",
			Kind:    fmt.Errorf("%w: %w", ErrNotFound, ErrInvalidArgument),
			Message: fmt.Sprintf("%q is the id of the label %q, not a name", name, label.Name),
			Hint:    fault.HintLabelIDs,
		}
	}
	return nil, nil
}

// labelSeparator matches what Gmail takes to be the same when it compares names.
var labelSeparator = regexp.MustCompile(` */ *|[ -]`)

func labelNamed(labels []*Label, name string) *Label {
	var alike *Label
	key := labelSeparator.ReplaceAllString(name, "-")
	for _, label := range labels {
		if strings.EqualFold(label.Name, name) {
			return label
		}
		if strings.EqualFold(labelSeparator.ReplaceAllString(label.Name, "-"), key) {
			alike = label
		}
	}
	return alike
}

func labelWithID(labels []*Label, id string) *Label {
	if i := slices.IndexFunc(labels, func(l *Label) bool { return l.LabelID == id }); i >= 0 {
		return labels[i]
	}
	return nil
}

var (
	// unappliedLabels are Gmail's own that LabelThread and LabelMessage cannot add.
	unappliedLabels = []string{LabelTrash, LabelSpam, LabelSent, LabelDraft, LabelChat}
	reservedName    = regexp.MustCompile(`(?i)^(inbox|unread|starred|important|sent|drafts?|chats?|trash|spam)$`)
)

func validateLabelName(name string) error {
	if reservedName.MatchString(name) {
		return invalid("displayName", "%q is reserved for one of Gmail's own labels; choose another name", name)
	}
	return nil
}

func validateLabels(field string, ids []string) error {
	if len(ids) == 0 || slices.Contains(ids, "") {
		return invalid(field, "needs at least one label id, and no empty one")
	}
	if slices.Contains(ids, LabelSent) || slices.Contains(ids, LabelDraft) {
		return invalid(field, "holds SENT or DRAFT, which only Gmail can change")
	}
	return nil
}

// validatePlainLabels is for the tools that only add, or only remove.
func validatePlainLabels(ids []string) error {
	if slices.Contains(ids, LabelSpam) {
		return invalid("labelIds", "holds SPAM; %s", fault.HintSensitive)
	}
	return validateLabels("labelIds", ids)
}

func (l SensitiveLabel) validate() error {
	if l != SensitiveTrash && l != SensitiveSpam {
		return invalid("labelOption", "must be TRASH or SPAM")
	}
	return nil
}
