package gmailmcptest

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
)

const (
	inbox  = gmailmcp.LabelInbox
	unread = gmailmcp.LabelUnread
	sent   = gmailmcp.LabelSent
	trash  = gmailmcp.LabelTrash
	spam   = gmailmcp.LabelSpam
)

// A serverText is an error in the endpoint's style, as a sentence.
type serverText string

func (t serverText) Error() string { return string(t) }

func invalid(format string, args ...any) error {
	return serverText("Invalid " + fmt.Sprintf(format, args...))
}

const (
	errNotFound  = serverText("Requested entity was not found.")
	errForbidden = serverText("The caller does not have permission")
)

type mailbox struct {
	serial   int
	messages map[string]*message // drafts too, by the id of their message
	threads  map[string]*thread
	drafts   map[string]*message // by draft id
	sent     []*message
	labels   []*label
	filters  []*filter

	// Newest first, once a listing has sorted them.
	threadOrder []*thread
	grown       []*thread  // out of order since then
	draftOrder  []*message // nil after a change
}

func newMailbox() *mailbox {
	b := &mailbox{messages: map[string]*message{}, threads: map[string]*thread{}, drafts: map[string]*message{}}
	for _, id := range []string{
		inbox, unread, sent, trash, spam, gmailmcp.LabelStarred, gmailmcp.LabelImportant, gmailmcp.LabelDraft, gmailmcp.LabelChat,
		gmailmcp.LabelCategoryPersonal, gmailmcp.LabelCategorySocial, gmailmcp.LabelCategoryPromotions,
		gmailmcp.LabelCategoryUpdates, gmailmcp.LabelCategoryForums,
	} {
		b.labels = append(b.labels, &label{ID: id, Name: id, Type: "SYSTEM"})
	}
	return b
}

type message struct {
	gmailmcp.Message
	draftID  string
	files    []file
	thread   *thread
	place    position
	withheld gmailmcp.OmissionReason // for a draft
	words    *words                  // made by the first search
}

func (m *message) has(labelID string) bool { return slices.Contains(m.LabelIDs, labelID) }

type thread struct {
	id       string
	messages []*message // oldest first
	drafts   int
	grown    bool
	labels   []string // for messages that join later
	withheld gmailmcp.OmissionReason
}

func (t *thread) newest() *message { return t.messages[len(t.messages)-1] }

func (b *mailbox) next() int {
	b.serial++
	return b.serial
}

// file stores a message, or a draft if it has a draft id, and fills in what
// Gmail would.
func (b *mailbox) file(m *message) *message {
	serial := b.next()
	m.ID = cmp.Or(m.ID, fmt.Sprintf("1a%014x", serial))
	m.ThreadID = cmp.Or(m.ThreadID, m.ID)
	m.InternalDate = cmp.Or(m.InternalDate, m.Date)
	m.place = position{cmp.Or(m.InternalDate, time.Now()).UnixMilli(), serial}
	m.HistoryID = cmp.Or(m.HistoryID, strconv.Itoa(serial))
	m.ViewURL = cmp.Or(m.ViewURL, viewURL(m.ID))
	m.describe()

	t := b.threads[m.ThreadID]
	if t == nil {
		t = &thread{id: m.ThreadID}
		b.threads[t.id] = t
	}
	b.messages[m.ID], m.thread = m, t
	if m.draftID != "" {
		b.drafts[m.draftID], b.draftOrder = m, nil
		t.drafts++
		return m
	}
	m.relabel(t.labels, nil)
	i, _ := slices.BinarySearchFunc(t.messages, m, func(a, b *message) int { return a.place.compare(b.place) })
	t.messages = slices.Insert(t.messages, i, m)
	if !t.grown {
		t.grown, b.grown = true, append(b.grown, t)
	}
	return m
}

func (b *mailbox) discardDraft(m *message) {
	delete(b.drafts, m.draftID)
	delete(b.messages, m.ID)
	m.thread.drafts--
	b.draftOrder = nil
}

// describe derives the snippet, the size and the list of attachments.
func (m *message) describe() {
	if m.Snippet == "" {
		text := m.text()
		start := strings.ToValidUTF8(text[:min(len(text), 200)], "")
		m.Snippet = html.EscapeString(strings.Join(strings.Fields(start), " "))
	}
	size := len(m.Subject) + len(m.PlaintextBody) + len(m.HTMLBody)
	for _, f := range m.files {
		part := strconv.Itoa(len(m.Attachments) + 1)
		m.Attachments = append(m.Attachments, gmailmcp.AttachmentMetadata{ID: "att-" + m.ID + "-" + part, Filename: f.Filename, MIMEType: f.mimeType(), PartID: part})
		size += len(f.Content)
	}
	m.AttachmentIDs = nil
	for _, a := range m.Attachments {
		m.AttachmentIDs = append(m.AttachmentIDs, a.ID)
	}
	m.SizeEstimate = cmp.Or(m.SizeEstimate, size)
}

func (f file) mimeType() string { return cmp.Or(f.MIMEType, "application/octet-stream") }

var markup = regexp.MustCompile(`(?is)<style.*?</style>|<script.*?</script>|<[^>]*>`)

// text is the plain body, or a rough conversion of the HTML one.
func (m *message) text() string {
	if m.PlaintextBody != "" || m.HTMLBody == "" {
		return m.PlaintextBody
	}
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(m.HTMLBody, " "))), " ")
}

func viewURL(id string) string { return "https://mail.example.com/#all/" + id }

func (b *mailbox) findThread(id string) (*thread, error) {
	t := b.threads[id]
	switch {
	case t == nil || len(t.messages) == 0:
		return nil, errNotFound
	case t.withheld != "":
		return nil, errForbidden
	}
	return t, nil
}

// findMessage also finds the message inside a draft.
func (b *mailbox) findMessage(id string) (*message, error) {
	if b.drafts[id] != nil {
		return nil, invalid("id value [id=%s]", id)
	}
	return reachable(b.messages[id])
}

// findDelivered finds a message that is not a draft.
func (b *mailbox) findDelivered(id string) (*message, error) {
	m, err := b.findMessage(id)
	if err == nil && m.draftID != "" {
		return nil, errNotFound
	}
	return m, err
}

func (b *mailbox) findDraft(id string) (*message, error) {
	m, err := reachable(b.drafts[id])
	if err == nil && !m.listed(false) {
		return nil, errNotFound
	}
	return m, err
}

func reachable(m *message) (*message, error) {
	switch {
	case m == nil:
		return nil, errNotFound
	case m.withheld != "" || m.thread.withheld != "":
		return nil, errForbidden
	}
	return m, nil
}
