// Package catalog is the table of the endpoint's tools: what each does to the
// mailbox, what it costs and which scopes admit it.
package catalog

import "slices"

// An Effect is what running a tool does to the mailbox.
type Effect int

// The effects.
const (
	Write           Effect = iota // a second run adds to the first, or undoes a later change
	IdempotentWrite               // a second run leaves the mailbox as the first did
	Read
)

// A Tool is one row of the table.
type Tool struct {
	Name     string
	Effect   Effect
	Units    int // of the per-minute quota
	Requests int // of the daily quota
	// Scopes are the common OAuth scopes, after "gmail.". Any one admits the tool.
	Scopes []string
	// IfUnknown says what to do when a write may or may not have run.
	IfUnknown string
}

// Writes reports whether the tool changes the mailbox.
func (t *Tool) Writes() bool { return t.Effect != Read }

// Idempotent reports whether it is safe to run the tool twice.
func (t *Tool) Idempotent() bool { return t.Effect != Write }

// Known reports whether the tool is in the table.
func (t *Tool) Known() bool { return slices.Contains(Tools, t) }

// A Call is a tool with its encoded arguments.
type Call struct {
	Tool      *Tool
	Arguments []byte
}

// PreviewMessages is the most messages that a search gives of one thread: its oldest.
const PreviewMessages = 5

// ListTools stands for the MCP method that lists the tools, which is free.
var ListTools = &Tool{Name: "tools/list", Effect: Read}

// Find returns the tool of that name. One that is not in the table is assumed
// to be as costly and as final as sending a mail.
func Find(name string) *Tool {
	for _, tool := range Tools {
		if tool.Name == name {
			return tool
		}
	}
	return &Tool{Name: name, Effect: Write, Units: 100, Requests: 1, IfUnknown: checkMailbox}
}

const (
	useOutbox    = "do not send it again: a search can take long to show it; package outbox sends a mail exactly once"
	checkDrafts  = "look for the change with Drafts before trying again"
	checkLabels  = "look for the label with ListLabels before trying again"
	checkFilters = "look for the filter with Filters before trying again"
	checkMailbox = "look for its effect in the mailbox before trying again"
)

var (
	readMail     = []string{"readonly", "modify"}
	readDrafts   = []string{"readonly", "compose", "modify"}
	readLabels   = []string{"readonly", "labels", "modify"}
	readFilters  = []string{"readonly", "settings.basic", "modify"}
	writeDrafts  = []string{"compose", "modify"}
	writeLabels  = []string{"labels", "modify"}
	writeFilters = []string{"settings.basic"}
	sendMail     = []string{"send", "compose", "modify"}
	modifyMail   = []string{"modify"}
)

// Tools is the table. The effects differ from the server's own hints, which
// call create_filter idempotent although a second run can make a second filter,
// and do not say so of list_drafts, get_draft and update_label. A second
// update_draft could drop a file that was added after the first.
var Tools = []*Tool{
	{Name: "list_drafts", Effect: Read, Units: 600, Requests: 10, Scopes: readDrafts},
	{Name: "get_draft", Effect: Read, Units: 45, Requests: 1, Scopes: readDrafts},
	{Name: "get_thread", Effect: Read, Units: 110, Requests: 1, Scopes: readMail},
	{Name: "get_message", Effect: Read, Units: 60, Requests: 1, Scopes: readMail},
	{Name: "search_threads", Effect: Read, Units: 700, Requests: 10, Scopes: readMail},
	{Name: "list_labels", Effect: Read, Units: 1, Requests: 1, Scopes: readLabels},
	{Name: "list_filters", Effect: Read, Units: 1, Requests: 1, Scopes: readFilters},

	{Name: "create_draft", Effect: Write, Units: 10, Requests: 1, Scopes: writeDrafts, IfUnknown: checkDrafts},
	{Name: "update_draft", Effect: Write, Units: 15, Requests: 1, Scopes: writeDrafts, IfUnknown: checkDrafts},
	{Name: "send_message", Effect: Write, Units: 100, Requests: 1, Scopes: sendMail, IfUnknown: useOutbox},
	{Name: "reply", Effect: Write, Units: 160, Requests: 1, Scopes: sendMail, IfUnknown: useOutbox},
	{Name: "forward", Effect: Write, Units: 160, Requests: 1, Scopes: modifyMail, IfUnknown: useOutbox},
	{Name: "create_label", Effect: Write, Units: 5, Requests: 1, Scopes: writeLabels, IfUnknown: checkLabels},
	{Name: "create_filter", Effect: Write, Units: 5, Requests: 1, Scopes: writeFilters, IfUnknown: checkFilters},

	{Name: "label_thread", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "unlabel_thread", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "apply_sensitive_thread_label", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "trash_thread", Effect: IdempotentWrite, Units: 20, Requests: 1, Scopes: modifyMail},
	{Name: "untrash_thread", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "mark_thread_spam", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "unmark_thread_spam", Effect: IdempotentWrite, Units: 10, Requests: 1, Scopes: modifyMail},
	{Name: "label_message", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "update_message_labels", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "unlabel_message", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "apply_sensitive_message_label", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "trash_message", Effect: IdempotentWrite, Units: 20, Requests: 1, Scopes: modifyMail},
	{Name: "untrash_message", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "mark_message_spam", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "unmark_message_spam", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: modifyMail},
	{Name: "update_label", Effect: IdempotentWrite, Units: 5, Requests: 1, Scopes: writeLabels},
}
