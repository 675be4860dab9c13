package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/internal/address"
)

// mailArguments are those that write_draft and send_mail share.
type mailArguments struct {
	To        []string `json:"to"`
	Cc        []string `json:"cc"`
	Subject   string   `json:"subject"`
	Body      string   `json:"body" doc:"Plain text, not Markdown"`
	ReplyToID string   `json:"reply_to_id" doc:"Thread or message to answer. Recipients, subject and quote are then filled in; to and cc replace them."`
	ReplyAll  bool     `json:"reply_all"`
}

// normalize gives the trivially different spellings of a mail one form.
func (a *mailArguments) normalize() (err error) {
	if a.To, err = bareAddresses("to", a.To); err != nil {
		return err
	}
	if a.Cc, err = bareAddresses("cc", a.Cc); err != nil {
		return err
	}
	a.Subject = oneLine(a.Subject)
	a.Body = withoutTrailingSpace(a.Body)
	a.ReplyToID = cleanID(a.ReplyToID)
	if a.ReplyAll && a.ReplyToID == "" {
		return invalid("reply_all needs reply_to_id.")
	}
	return nil
}

func bareAddresses(field string, entries []string) ([]string, error) {
	var bare []string
	for _, entry := range entries {
		parsed, err := address.ParseList(entry)
		if err != nil {
			return nil, invalid("%s has %.200q: %v.", field, entry, err)
		}
		bare = append(bare, parsed...)
	}
	return bare, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// withoutTrailingSpace also drops the blank lines at both ends.
func withoutTrailingSpace(body string) string {
	lines := strings.Split(body, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n")
}

// original returns the mail to answer, or the zero target for a new mail.
func (t *Toolset) original(ctx context.Context, args mailArguments) (target, error) {
	if args.ReplyToID == "" {
		return target{}, nil
	}
	if len(args.To) == 0 && len(args.Cc) > 0 && !args.ReplyAll {
		return target{}, invalid("A reply with cc also needs to: give the address of the person to answer.")
	}
	original, err := t.resolve(ctx, args.ReplyToID)
	if err == nil && original.messageID == "" {
		return target{}, invalid("The thread's newest message is in the trash. Use read_thread, and give the id of the message to answer.")
	}
	return original, err
}

// request returns the mail as an answer to original, if that is not zero.
func (a mailArguments) request(original target) *gmailmcp.CreateDraftRequest {
	req := &gmailmcp.CreateDraftRequest{
		To: a.To, Cc: a.Cc, Subject: a.Subject, Body: a.Body, ReplyToMessageID: original.messageID, ReplyAll: a.ReplyAll,
	}
	if original.messageID != "" && a.keepsSubject(original) {
		req.Subject = replySubject(original.subject) // The endpoint's own default is an empty subject.
	}
	return req
}

func (a mailArguments) keepsSubject(original target) bool {
	return a.Subject == "" || strings.EqualFold(replySubject(a.Subject), replySubject(original.subject))
}

func replySubject(subject string) string {
	subject = oneLine(subject)
	if strings.HasPrefix(strings.ToLower(subject), "re:") {
		return subject
	}
	return strings.TrimSpace("Re: " + subject)
}

type draftArguments struct {
	mailArguments
	DraftID string `json:"draft_id" doc:"To revise a draft you wrote; empty fields are kept"`
}

func (t *Toolset) writeDraft(ctx context.Context, args draftArguments) (result, error) {
	if err := args.normalize(); err != nil {
		return result{}, err
	}
	if len(args.To)+len(args.Cc) == 0 && args.Subject+args.Body == "" {
		return result{}, invalid("There is nothing to write: give a body.")
	}
	if id := cleanID(args.DraftID); id != "" {
		return t.reviseDraft(ctx, id, args.mailArguments)
	}
	original, err := t.original(ctx, args.mailArguments)
	if err != nil {
		return result{}, err
	}
	req := args.request(original)
	draft, err := t.client.CreateDraft(ctx, req)
	if errors.Is(err, gmailmcp.ErrOutcomeUnknown) {
		return result{}, refuse(err, "The draft may or may not have been saved. Look with list_drafts before you write it again.")
	}
	if err != nil {
		return result{}, err
	}
	t.memory.drafts.Add(draft.ID, true)
	t.memory.draftsByMail.Add(args.mailKey(original), draft.ID)

	head := fmt.Sprintf("Saved draft %s. It is not sent.", quoted(draft.ID))
	if original.messageID == "" {
		return addressed(head, req.To, req.Cc), nil
	}
	return t.addressedDraft(ctx, head, draft.ID), nil
}

// reviseDraft keeps to the model's own drafts, since nothing undoes a revision.
func (t *Toolset) reviseDraft(ctx context.Context, id string, args mailArguments) (result, error) {
	if wroteIt, _ := t.memory.drafts.Get(id); !wroteIt {
		return result{}, invalid("You can revise only a draft that you wrote in this conversation. Leave draft_id empty to write a new one.")
	}
	if args.ReplyToID != "" {
		return result{}, invalid("With draft_id, leave reply_to_id empty: the draft keeps its recipients unless you give to or cc.")
	}
	_, err := t.client.UpdateDraft(ctx, &gmailmcp.UpdateDraftRequest{DraftID: id, To: args.To, Cc: args.Cc, Subject: args.Subject, Body: args.Body})
	if errors.Is(err, gmailmcp.ErrOutcomeUnknown) {
		return result{}, refuse(err, "The draft may or may not have been revised. Check it with read_thread.")
	}
	if err != nil {
		return result{}, err
	}
	return ownText(fmt.Sprintf("Revised draft %s. It is not sent.", quoted(id))), nil
}

// addressedDraft reads back whom the client chose. A failure must not hide that
// the draft was saved.
func (t *Toolset) addressedDraft(ctx context.Context, head, id string) result {
	draft, err := t.client.GetDraft(ctx, &gmailmcp.GetDraftRequest{DraftID: id, MessageFormat: gmailmcp.FormatMetadataOnly})
	if err != nil {
		return ownText(head, recipientsUnknown)
	}
	return addressed(head, draft.ToRecipients, draft.CcRecipients)
}

const recipientsUnknown = "Its recipients could not be read back; read_thread shows them."

// addressed returns head above the recipients, which can come from a mail's headers.
func addressed(head string, to, cc []string) result {
	text := "To: " + quotedList(to) + "\n"
	if len(to) == 0 {
		text = "To: nobody\n"
	}
	if len(cc) > 0 {
		text += "Cc: " + quotedList(cc) + "\n"
	}
	return result{head: head, items: []item{{text: text}}}
}

// addressSet returns who is meant, whatever their case and order.
func addressSet(addresses []string) []string {
	set := distinct(addresses, strings.ToLower)
	slices.Sort(set)
	return set
}
