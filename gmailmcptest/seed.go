package gmailmcptest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"gmailmcp.example/gmailmcp"
)

// AddMessage delivers a mail and returns it with its ids filled in. Without a
// ThreadID it starts a thread. Nil LabelIDs mean unread in the inbox, after the
// filters. A zero Date stays unknown, and sorts as now.
func (s *Server) AddMessage(m gmailmcp.Message, files ...gmailmcp.Attachment) *gmailmcp.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	incoming := m.LabelIDs == nil
	if incoming {
		m.LabelIDs = []string{inbox, unread}
	}
	stored := s.box.seed(m, "", files)
	for _, f := range s.box.filters {
		if incoming && f.matches(stored) {
			stored.relabel(f.Action.Add, f.Action.Remove)
		}
	}
	return clone(stored.Message)
}

// AddDraft stores a draft and returns it with its ids filled in. If Raw is set,
// it is served as the draft's source in place of a made-up one.
func (s *Server) AddDraft(d gmailmcp.Draft, files ...gmailmcp.Attachment) *gmailmcp.Draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(d.LabelIDs, gmailmcp.LabelDraft) {
		d.LabelIDs = append([]string{gmailmcp.LabelDraft}, d.LabelIDs...)
	}
	return s.box.seed(gmailmcp.Message{
		ID: d.MessageID, ThreadID: d.ThreadID, Sender: cmp.Or(d.Sender, Account),
		ToRecipients: d.ToRecipients, CcRecipients: d.CcRecipients, BccRecipients: d.BccRecipients,
		Date: d.Date, Subject: d.Subject, Snippet: d.Snippet, PlaintextBody: d.PlaintextBody, HTMLBody: d.HTMLBody,
		Raw: d.Raw, LabelIDs: d.LabelIDs, ViewURL: d.ViewURL,
	}, cmp.Or(d.ID, s.box.newDraftID()), files).draft()
}

func (b *mailbox) seed(m gmailmcp.Message, draftID string, files []gmailmcp.Attachment) *message {
	if b.messages[m.ID] != nil || b.drafts[draftID] != nil {
		panic(fmt.Sprintf("gmailmcptest: the id %q is taken", cmp.Or(m.ID, draftID)))
	}
	for _, id := range m.LabelIDs {
		if b.labelByID(id) == nil {
			panic(fmt.Sprintf("gmailmcptest: no label has the id %q; AddLabel gives one", id))
		}
	}
	stored := &message{Message: *clone(m), draftID: draftID}
	for _, f := range files {
		stored.files = append(stored.files, file{f.Filename, bytes.Clone(f.Content), f.MIMEType, f.Inline})
	}
	return b.file(stored)
}

// AddLabel makes a label, unless the name is taken, and returns its id.
func (s *Server) AddLabel(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.box.ensureLabel(name).ID
}

// Withhold keeps the thread or draft with that id out of reach. Listings count
// it under reason, and a direct read is refused.
func (s *Server) Withhold(id string, reason gmailmcp.OmissionReason) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reason = cmp.Or(reason, gmailmcp.OmissionUnspecified)
	if t := s.box.threads[id]; t != nil {
		t.withheld = reason
	} else if d := s.box.drafts[id]; d != nil {
		d.withheld = reason
	} else {
		panic(fmt.Sprintf("gmailmcptest: no thread or draft has the id %q", id))
	}
}

// Thread returns a copy of a thread, or nil. Unlike a tool, it shows withheld
// mail and the label SPAM.
func (s *Server) Thread(id string) *gmailmcp.Thread {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.box.threads[id]
	if t == nil || len(t.messages) == 0 {
		return nil
	}
	return &gmailmcp.Thread{ID: id, MessageCount: len(t.messages) + t.drafts, Messages: cloneAll(t.messages), ViewURL: viewURL(id)}
}

// Sent returns copies of the mail that tools have sent, oldest first.
func (s *Server) Sent() []*gmailmcp.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cloneAll(s.box.sent)
}

// Drafts returns copies of the drafts outside spam and trash, newest first.
func (s *Server) Drafts() []*gmailmcp.Draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	var drafts []*gmailmcp.Draft
	for _, m := range s.box.sortedDrafts() {
		if m.listed(false) {
			drafts = append(drafts, m.draft())
		}
	}
	return drafts
}

// Attachments returns copies of the files in the message or draft with that id.
func (s *Server) Attachments(id string) []gmailmcp.Attachment {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := cmp.Or(s.box.messages[id], s.box.drafts[id])
	if m == nil {
		panic(fmt.Sprintf("gmailmcptest: no message or draft has the id %q", id))
	}
	var files []gmailmcp.Attachment
	for _, f := range m.files {
		files = append(files, gmailmcp.Attachment{Filename: f.Filename, Content: bytes.Clone(f.Content), MIMEType: f.mimeType(), Inline: f.Inline})
	}
	return files
}

func (m *message) draft() *gmailmcp.Draft {
	c := clone(m.Message)
	return &gmailmcp.Draft{
		ID: m.draftID, MessageID: c.ID, ThreadID: c.ThreadID, Sender: c.Sender,
		ToRecipients: c.ToRecipients, CcRecipients: c.CcRecipients, BccRecipients: c.BccRecipients,
		Date: c.Date, Subject: c.Subject, Snippet: c.Snippet, PlaintextBody: c.PlaintextBody, HTMLBody: c.HTMLBody,
		Raw: c.Raw, LabelIDs: c.LabelIDs, ViewURL: c.ViewURL,
	}
}

func clone(m gmailmcp.Message) *gmailmcp.Message {
	for _, list := range []*[]string{&m.ToRecipients, &m.CcRecipients, &m.BccRecipients, &m.LabelIDs, &m.AttachmentIDs} {
		*list = slices.Clone(*list)
	}
	m.AddressDisplayNames, m.Attachments = slices.Clone(m.AddressDisplayNames), slices.Clone(m.Attachments)
	return &m
}

func cloneAll(messages []*message) []*gmailmcp.Message {
	var all []*gmailmcp.Message
	for _, m := range messages {
		all = append(all, clone(m.Message))
	}
	return all
}
