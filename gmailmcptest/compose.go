package gmailmcptest

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
)

const (
	maxAttachmentBytes = 25_000_000
	signature          = "-- \n" + Account
)

var (
	bareAddress = regexp.MustCompile(`^[^\s"(),:;<>@]+@[\pL\pN\pM._·・-]+$`)
	image       = regexp.MustCompile(`(?i)<img\b[^>]*>`)
	inlineImage = regexp.MustCompile(`\bsrc=["']?cid:att\d+`)
)

// compose makes a mail of the arguments, not yet stored.
func compose(args *arguments) *message {
	m := &message{files: args.Attachments, Message: gmailmcp.Message{
		Sender: Account, ToRecipients: args.To, CcRecipients: args.Cc, BccRecipients: args.Bcc,
		Date: time.Now().UTC().Truncate(time.Second), Subject: args.Subject, PlaintextBody: cmp.Or(args.Body, args.ForwardText),
	}}
	m.HTMLBody = image.ReplaceAllStringFunc(args.HTMLBody, func(tag string) string {
		if inlineImage.MatchString(tag) {
			return tag
		}
		return ""
	})
	if args.IncludeSignature {
		m.extend(&message{Message: gmailmcp.Message{PlaintextBody: signature}})
	}
	return m
}

// extend puts the bodies of other below those of m.
func (m *message) extend(other *message) {
	markup := func(m *message) string { return cmp.Or(m.HTMLBody, html.EscapeString(m.PlaintextBody)) }
	text := strings.TrimPrefix(m.text()+"\n\n"+other.text(), "\n\n")
	if m.HTMLBody != "" || other.HTMLBody != "" {
		m.HTMLBody = markup(m) + "<br>" + markup(other)
	}
	m.PlaintextBody = text
}

func (m *message) recipients() []string {
	return slices.Concat(m.ToRecipients, m.CcRecipients, m.BccRecipients)
}

func (m *message) validate() error {
	for _, address := range m.recipients() {
		if !bareAddress.MatchString(address) {
			return invalid("email address %q: give one bare address in each entry.", address)
		}
	}
	size := 0
	for _, f := range m.files {
		size += len(f.Content)
	}
	if size > maxAttachmentBytes {
		return invalid("attachments: they are over 25 MB.")
	}
	return nil
}

// answer puts m in the thread of the original, under its subject.
func (m *message) answer(original *message) {
	m.ThreadID = original.ThreadID
	m.Subject = cmp.Or(m.Subject, withPrefix("Re: ", original.Subject))
}

func withPrefix(prefix, subject string) string { return prefix + strings.TrimPrefix(subject, prefix) }

// replyAddress is the sender, or the recipients if the mail is the user's own.
func (m *message) replyAddress() []string {
	if m.Sender == Account || m.Sender == "" {
		return m.ToRecipients
	}
	return []string{m.Sender}
}

func firstList(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

func (b *mailbox) newDraftID() string { return fmt.Sprintf("r-%d", 1_000_000+b.next()) }

func (b *mailbox) saveDraft(m *message, id string) wireMail {
	m.draftID, m.LabelIDs = id, []string{gmailmcp.LabelDraft}
	b.file(m)
	return wireMail{ID: id, MessageID: m.ID, ThreadID: m.ThreadID, ViewURL: m.ViewURL}
}

func (b *mailbox) createDraft(args *arguments) (any, error) {
	m := compose(args)
	if args.ReplyToMessageID != "" {
		original, err := b.findDelivered(args.ReplyToMessageID)
		if err != nil {
			return nil, err
		}
		m.answer(original)
		quoted := &message{Message: gmailmcp.Message{PlaintextBody: original.PlaintextBody, HTMLBody: original.HTMLBody}}
		quoted.extend(m)
		m.PlaintextBody, m.HTMLBody = quoted.PlaintextBody, quoted.HTMLBody
	}
	if err := m.validate(); err != nil {
		return nil, err
	}
	return b.saveDraft(m, b.newDraftID()), nil
}

// updateDraft keeps what the arguments leave out, except the attachments.
func (b *mailbox) updateDraft(args *arguments) (any, error) {
	old, err := b.findDraft(args.DraftID)
	if err != nil {
		return nil, err
	}
	m := compose(args)
	m.ToRecipients = firstList(args.To, old.ToRecipients)
	m.CcRecipients = firstList(args.Cc, old.CcRecipients)
	m.BccRecipients = firstList(args.Bcc, old.BccRecipients)
	if args.Body == "" && args.HTMLBody == "" {
		m.PlaintextBody, m.HTMLBody = old.PlaintextBody, old.HTMLBody
	}
	if m.Subject = cmp.Or(args.Subject, old.Subject); m.Subject == old.Subject {
		m.ThreadID = old.ThreadID // Gmail threads by subject too.
	}
	if err := m.validate(); err != nil {
		return nil, err
	}
	b.discardDraft(old)
	return b.saveDraft(m, old.draftID), nil
}

func (b *mailbox) send(m *message) (wireMail, error) {
	if len(m.recipients()) == 0 {
		return wireMail{}, invalid("message: it has no recipient.")
	}
	if err := m.validate(); err != nil {
		return wireMail{}, err
	}
	if m.LabelIDs = []string{sent}; slices.Contains(m.recipients(), Account) {
		m.LabelIDs = append(m.LabelIDs, inbox, unread)
	}
	b.sent = append(b.sent, b.file(m))
	return wireMail{ID: m.ID, ThreadID: m.ThreadID, OriginalMessageID: m.OriginalMessageID}, nil
}

func (b *mailbox) sendMessage(args *arguments) (any, error) {
	if args.DraftID != "" {
		return b.sendDraft(args.DraftID)
	}
	m := compose(args)
	if args.ReplyToMessageID != "" {
		original, err := b.findDelivered(args.ReplyToMessageID)
		if err != nil {
			return nil, err
		}
		m.answer(original)
	} else if args.ReplyThreadID != "" {
		t, err := b.findThread(args.ReplyThreadID)
		if err != nil {
			return nil, err
		}
		m.answer(t.newest())
	}
	return b.send(m)
}

func (b *mailbox) sendDraft(id string) (any, error) {
	draft, err := b.findDraft(id)
	if err != nil {
		return nil, err
	}
	m := compose(&arguments{To: draft.ToRecipients, Cc: draft.CcRecipients, Bcc: draft.BccRecipients, Subject: draft.Subject, Body: draft.PlaintextBody, Attachments: draft.files})
	m.ThreadID, m.HTMLBody = draft.ThreadID, draft.HTMLBody
	result, err := b.send(m)
	if err != nil {
		return nil, err
	}
	b.discardDraft(draft)
	result.LabelIDs = m.visibleLabels()
	return result, nil
}

func (b *mailbox) reply(args *arguments) (any, error) {
	original, err := b.findDelivered(args.MessageID)
	if err != nil {
		return nil, err
	}
	if args.Body == "" && args.HTMLBody == "" {
		return nil, invalid("reply: it needs body or htmlBody.")
	}
	m := compose(args)
	m.answer(original)
	m.ToRecipients = firstList(args.To, original.replyAddress())
	if args.ReplyAll {
		others := slices.DeleteFunc(slices.Concat(original.ToRecipients, original.CcRecipients), func(a string) bool {
			return a == Account || slices.Contains(m.ToRecipients, a)
		})
		m.CcRecipients = firstList(args.Cc, others)
	}
	return b.send(m)
}

func (b *mailbox) forward(args *arguments) (any, error) {
	original, err := b.findDelivered(args.MessageID)
	if err != nil {
		return nil, err
	}
	m := compose(args)
	m.ThreadID, m.OriginalMessageID, m.Subject = original.ThreadID, original.ID, withPrefix("Fwd: ", original.Subject)
	m.extend(&message{Message: gmailmcp.Message{PlaintextBody: fmt.Sprintf("---------- Forwarded message ----------\nFrom: %s\nSubject: %s", original.Sender, original.Subject)}})
	m.extend(original)
	// Attachments that were seeded as metadata have no file, and come first.
	m.Attachments = slices.Clone(original.Attachments[:len(original.Attachments)-len(original.files)])
	m.files = slices.Concat(original.files, m.files)
	return b.send(m)
}
