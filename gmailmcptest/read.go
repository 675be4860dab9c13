package gmailmcptest

import (
	"slices"
	"time"
)

// A detail is how much of a mail a format or a view shows.
type detail int

const (
	metadata detail = iota
	minimal
	plainText
	fullContent
	source
)

func formatDetail(format string) detail {
	if d, ok := map[string]detail{"METADATA_ONLY": metadata, "MINIMAL": minimal, "FULL_CONTENT": fullContent, "RAW": source}[format]; ok {
		return d
	}
	return plainText
}

// render shows a message or a draft.
func (m *message) render(d detail) wireMail {
	w := wireMail{
		ID: m.ID, ThreadID: m.ThreadID, Sender: m.Sender, To: m.ToRecipients, Cc: m.CcRecipients, Bcc: m.BccRecipients,
		LabelIDs: m.visibleLabels(), ViewURL: m.ViewURL,
	}
	if !m.Date.IsZero() {
		w.Date = m.Date.UTC().Format(time.RFC3339)
	}
	switch d {
	case source:
		w.Raw = m.source()
	case fullContent:
		w.Subject, w.Snippet, w.Text, w.HTML = m.Subject, m.Snippet, m.PlaintextBody, m.HTMLBody
	case plainText:
		w.Subject, w.Snippet, w.Text = m.Subject, m.Snippet, m.text()
	case minimal:
		w.Subject, w.Snippet = m.Subject, m.Snippet
	case metadata:
	}
	if m.draftID != "" {
		w.ID, w.MessageID = m.draftID, m.ID
		return w
	}

	w.HistoryID, w.OriginalMessageID, w.Size = m.HistoryID, m.OriginalMessageID, m.SizeEstimate
	if !m.InternalDate.IsZero() {
		w.InternalDate = m.InternalDate.UnixMilli()
	}
	for _, name := range m.AddressDisplayNames {
		w.Names = append(w.Names, wireName(name))
	}
	if d == plainText || d == fullContent {
		w.AttachmentIDs = m.AttachmentIDs
		for _, a := range m.Attachments {
			w.Attachments = append(w.Attachments, wireAttachment(a))
		}
	}
	return w
}

func (m *message) visibleLabels() []string {
	return slices.DeleteFunc(slices.Clone(m.LabelIDs), func(id string) bool { return id == spam })
}

func (t *thread) render(messages []*message, d detail) wireThread {
	w := wireThread{ID: t.id, MessageCount: len(t.messages) + t.drafts, ViewURL: viewURL(t.id)}
	for _, m := range messages {
		w.Messages = append(w.Messages, m.render(d))
	}
	return w
}

func (b *mailbox) getThread(args *arguments) (any, error) {
	t, err := b.findThread(args.ThreadID)
	if err != nil {
		return nil, err
	}
	return t.render(t.messages, formatDetail(args.MessageFormat)), nil
}

func (b *mailbox) getMessage(args *arguments) (any, error) {
	m, err := b.findDelivered(args.MessageID)
	if err != nil {
		return nil, err
	}
	d := formatDetail(args.MessageFormat)
	if d == source && len(m.Attachments) > 0 {
		return nil, serverText("RAW format is not supported for a message with attachments.")
	}
	return m.render(d), nil
}

func (b *mailbox) getDraft(args *arguments) (any, error) {
	m, err := b.findDraft(args.DraftID)
	if err != nil {
		return nil, err
	}
	return m.render(formatDetail(args.MessageFormat)), nil
}
