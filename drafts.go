package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"iter"
)

// A GetDraftRequest names a draft to read.
type GetDraftRequest struct {
	DraftID       string        `json:"draftId"`
	MessageFormat MessageFormat `json:"messageFormat,omitzero"`
}

func (r *GetDraftRequest) check() *Error { return requireID("draftId", &r.DraftID) }

// GetDraft returns one draft. No format lists its attachments.
//
// Scope: gmail.readonly, gmail.compose or gmail.modify. Cost: 45 units.
func (c *Client) GetDraft(ctx context.Context, req *GetDraftRequest) (*Draft, error) {
	req = copyOf(req)
	req.MessageFormat = cmp.Or(req.MessageFormat, FormatFullContent)
	return call[Draft](ctx, c, "get_draft", req)
}

// A ListDraftsRequest is a search of the drafts.
type ListDraftsRequest struct {
	// Query is in Gmail's search syntax; see [Term]. Empty means all drafts.
	Query string    `json:"query,omitzero"`
	View  DraftView `json:"view,omitzero"`
	// PageSize is at most 50. Zero means 20 for one page and 50 in an iterator.
	PageSize  int    `json:"pageSize,omitzero"`
	PageToken string `json:"pageToken,omitzero"`
}

func (r *ListDraftsRequest) check() *Error {
	return cmp.Or(checkQuery(r.Query), checkPageSize(&r.PageSize))
}

// A ListDraftsResponse is one page of drafts.
type ListDraftsResponse struct {
	Drafts []*Draft `json:"drafts,omitzero"`
	// NextPageToken is empty on the last page. An empty page may not be the last.
	NextPageToken string `json:"nextPageToken,omitzero"`
	// OmittedContent is nil unless drafts were withheld from this page.
	OmittedContent *OmittedContent `json:"omittedContent,omitzero"`
}

// ListDrafts returns one page of drafts. [Client.Drafts] walks all the pages.
//
// Scope: gmail.readonly, gmail.compose or gmail.modify. Cost: 600 units and ten daily requests.
func (c *Client) ListDrafts(ctx context.Context, req *ListDraftsRequest) (*ListDraftsResponse, error) {
	req = copyOf(req)
	req.View = cmp.Or(req.View, DraftViewFull)
	return call[ListDraftsResponse](ctx, c, "list_drafts", req)
}

// Drafts yields each draft that matches, once, fetching pages as the loop needs
// them. A nil request means all drafts. An error is the last thing yielded, and
// is [ErrWithheld] if all went well but drafts were kept back.
func (c *Client) Drafts(ctx context.Context, req *ListDraftsRequest) iter.Seq2[*Draft, error] {
	req = copyOf(req)
	return listing[*Draft]{
		tool: "list_drafts", first: req.PageToken, id: func(d *Draft) string { return d.ID },
		fetch: func(token string) (page[*Draft], error) {
			req := *req
			req.PageSize, req.PageToken = cmp.Or(req.PageSize, maxPageSize), token
			res, err := c.ListDrafts(ctx, &req)
			if err != nil {
				return page[*Draft]{}, err
			}
			return page[*Draft]{res.Drafts, res.NextPageToken, res.OmittedContent}, nil
		},
	}.all
}

// A CreateDraftRequest is a new draft. No field is required. Recipients and
// bodies are as in [SendMessageRequest].
type CreateDraftRequest struct {
	To          []string     `json:"to,omitempty"`
	Cc          []string     `json:"cc,omitempty"`
	Bcc         []string     `json:"bcc,omitempty"`
	Subject     string       `json:"subject,omitzero"`
	Body        string       `json:"body,omitzero"`
	HTMLBody    string       `json:"htmlBody,omitzero"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// ReplyToMessageID makes the draft a reply, with the original's text in it.
	ReplyToMessageID string `json:"replyToMessageId,omitzero"`
	IncludeSignature bool   `json:"includeSignature,omitzero"`
}

func (r *CreateDraftRequest) mail() outgoing {
	return outgoing{&r.To, &r.Cc, &r.Bcc, r.Subject, r.Body, r.HTMLBody, &r.Attachments}
}

func (r *CreateDraftRequest) check() *Error { return r.mail().check() }

// CreateDraft saves a draft and returns its ids, with nothing else filled in.
// It is not safe to repeat; see [ErrOutcomeUnknown].
//
// Scope: gmail.compose or gmail.modify. Cost: 10 units.
func (c *Client) CreateDraft(ctx context.Context, req *CreateDraftRequest) (*Draft, error) {
	return compose[Draft](ctx, c, "create_draft", copyOf(req))
}

// An UpdateDraftRequest changes a draft. An empty field keeps its value, so
// none can be cleared. Recipients are as in [SendMessageRequest].
type UpdateDraftRequest struct {
	DraftID string   `json:"draftId"`
	To      []string `json:"to,omitempty"`
	Cc      []string `json:"cc,omitempty"`
	Bcc     []string `json:"bcc,omitempty"`
	Subject string   `json:"subject,omitzero"`
	// Giving only one of Body and HTMLBody erases the other.
	Body     string `json:"body,omitzero"`
	HTMLBody string `json:"htmlBody,omitzero"`
	// Attachments replace all the files that the draft has.
	Attachments []Attachment `json:"attachments,omitempty"`
	// DropAttachments lets an update without Attachments remove the draft's
	// files. It has no JSON form, so that no model can set it.
	DropAttachments bool `json:"-"`
}

func (r *UpdateDraftRequest) mail() outgoing {
	return outgoing{&r.To, &r.Cc, &r.Bcc, r.Subject, r.Body, r.HTMLBody, &r.Attachments}
}

func (r *UpdateDraftRequest) check() *Error {
	return cmp.Or(requireID("draftId", &r.DraftID), r.mail().refuseBlanks(), r.mail().check())
}

// guard lets an update without attachments through only on proof that the draft has none.
func (r *UpdateDraftRequest) guard(ctx context.Context, op *operation) *Error {
	if len(r.Attachments) > 0 || r.DropAttachments {
		return nil
	}
	const hint = "nothing was changed; send the files again as attachments, edit the draft in Gmail, or set DropAttachments in UpdateDraft"
	read := op.newOperation("get_draft")
	read.outer = op
	draft, err := run[Draft](ctx, read, &GetDraftRequest{r.DraftID, FormatRaw})
	if e, failed := errors.AsType[*Error](err); failed {
		switch {
		case e.pervasive, e.isOneOf(ErrNotFound, ErrApprovalRequired, ErrApprovalStale, ErrDenied, ErrPolicyBlocked):
			return e // It says nothing about attachments, and must not suggest dropping them.
		case e.isOneOf(ErrInvalidArgument): // how the endpoint refuses the source of a draft with files
			return &Error{kind: ErrWouldDropAttachments, Message: "its source could not be read: " + e.Message, Hint: hint}
		}
		return &Error{kind: ErrWouldDropAttachments, Message: "its source could not be read", cause: e, HTTPStatus: e.HTTPStatus}
	}
	if err := proveTextOnly(draft.Raw); err != nil {
		return &Error{kind: ErrWouldDropAttachments, Message: err.Error(), Hint: hint}
	}
	return nil
}

// UpdateDraft changes a draft and returns its ids. A reply can move to a new
// thread. It is not safe to repeat; see [ErrOutcomeUnknown].
//
// The endpoint removes every attachment that an update does not send again. So
// a request with no Attachments first reads the draft's source, for 45 units
// more, and fails with [ErrWouldDropAttachments] unless that shows none.
//
// Scope: gmail.compose or gmail.modify. Cost: 15 units.
func (c *Client) UpdateDraft(ctx context.Context, req *UpdateDraftRequest) (*Draft, error) {
	return compose[Draft](ctx, c, "update_draft", copyOf(req))
}
