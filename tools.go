package gmailmcp

// A tool is all that differs from one call to the next.
type tool struct {
	effect effect
	units  int // of the per-minute quota
	daily  int // of the requests a day
	scopes scopes
	// newRequest makes the type that CallTool checks its arguments with.
	newRequest func() request
	// verify says how to learn whether a writesOnce tool ran.
	verify string
}

// scopes are the common ones that admit a tool, any one alone, after scopePrefix.
type scopes []string

type effect int

const (
	writesOnce  effect = iota // a second run would add to the first, or undo a change made since
	writesAgain               // a second run leaves the mailbox as the first did
	reads
)

func (t tool) writes() bool     { return t.effect != reads }
func (t tool) repeatable() bool { return t.effect != writesOnce }

// The effects are our own judgement. The server's hints call create_filter
// idempotent, though a second run can make a second filter, and deny it of
// list_drafts, get_draft and update_label. A second update_draft would follow a
// check for attachments that is no longer fresh.
var tools = map[string]tool{
	"list_drafts":    {reads, 600, 10, scopes{"readonly", "compose", "modify"}, blank[ListDraftsRequest], ""},
	"get_draft":      {reads, 45, 1, scopes{"readonly", "compose", "modify"}, blank[GetDraftRequest], ""},
	"get_thread":     {reads, 110, 1, scopes{"readonly", "modify"}, blank[GetThreadRequest], ""},
	"get_message":    {reads, 60, 1, scopes{"readonly", "modify"}, blank[GetMessageRequest], ""},
	"search_threads": {reads, 700, 10, scopes{"readonly", "modify"}, blank[SearchThreadsRequest], ""},
	"list_labels":    {reads, 1, 1, scopes{"readonly", "labels", "modify"}, blank[noArguments], ""},
	"list_filters":   {reads, 1, 1, scopes{"readonly", "settings.basic", "modify"}, blank[ListFiltersRequest], ""},

	"create_draft":  {writesOnce, 10, 1, scopes{"compose", "modify"}, blank[CreateDraftRequest], verifyDraft},
	"update_draft":  {writesOnce, 15, 1, scopes{"compose", "modify"}, blank[UpdateDraftRequest], verifyDraft},
	"send_message":  {writesOnce, 100, 1, scopes{"send", "compose", "modify"}, blank[SendMessageRequest], verifySent},
	"reply":         {writesOnce, 160, 1, scopes{"send", "compose", "modify"}, blank[ReplyRequest], verifySent},
	"forward":       {writesOnce, 160, 1, scopes{"modify"}, blank[ForwardRequest], verifySent},
	"create_label":  {writesOnce, 5, 1, scopes{"labels", "modify"}, blank[CreateLabelRequest], verifyLabel},
	"create_filter": {writesOnce, 5, 1, scopes{"settings.basic"}, blank[CreateFilterRequest], verifyFilter},

	"label_thread":                  {writesAgain, 10, 1, scopes{"modify"}, blank[threadLabels], ""},
	"unlabel_thread":                {writesAgain, 10, 1, scopes{"modify"}, blank[threadLabels], ""},
	"apply_sensitive_thread_label":  {writesAgain, 10, 1, scopes{"modify"}, blank[sensitiveThread], ""},
	"trash_thread":                  {writesAgain, 20, 1, scopes{"modify"}, blank[oneThread], ""},
	"untrash_thread":                {writesAgain, 10, 1, scopes{"modify"}, blank[oneThread], ""},
	"mark_thread_spam":              {writesAgain, 10, 1, scopes{"modify"}, blank[oneThread], ""},
	"unmark_thread_spam":            {writesAgain, 10, 1, scopes{"modify"}, blank[oneThread], ""},
	"label_message":                 {writesAgain, 5, 1, scopes{"modify"}, blank[messageLabels], ""},
	"update_message_labels":         {writesAgain, 5, 1, scopes{"modify"}, blank[UpdateMessageLabelsRequest], ""},
	"unlabel_message":               {writesAgain, 5, 1, scopes{"modify"}, blank[messageLabels], ""},
	"apply_sensitive_message_label": {writesAgain, 5, 1, scopes{"modify"}, blank[sensitiveMessage], ""},
	"trash_message":                 {writesAgain, 20, 1, scopes{"modify"}, blank[oneMessage], ""},
	"untrash_message":               {writesAgain, 5, 1, scopes{"modify"}, blank[oneMessage], ""},
	"mark_message_spam":             {writesAgain, 5, 1, scopes{"modify"}, blank[oneMessage], ""},
	"unmark_message_spam":           {writesAgain, 5, 1, scopes{"modify"}, blank[oneMessage], ""},
	"update_label":                  {writesAgain, 5, 1, scopes{"labels", "modify"}, blank[UpdateLabelRequest], ""},
}

// unknownTool is assumed to be as costly and as final as sending a mail.
var unknownTool = tool{effect: writesOnce, units: 100, daily: 1, verify: verifyOther}

func toolNamed(name string) tool {
	if t, ok := tools[name]; ok {
		return t
	}
	return unknownTool
}

func blank[R any, P interface {
	*R
	request
}]() request {
	return P(new(R))
}
