package gmailmcptest

// The types here repeat the client's on purpose. If the two shared them, a
// misspelt name would pass every test.

// arguments is those of all tools together. The schema has checked which are
// there, and encoding/json matches names without regard to case.
type arguments struct {
	ThreadID, MessageID, DraftID, LabelID string

	Query, PageToken, View, MessageFormat string
	PageSize                              int
	IncludeTrash                          bool

	To, Cc, Bcc                          []string
	Subject, Body, HTMLBody, ForwardText string
	ReplyToMessageID, ReplyThreadID      string
	ReplyAll, IncludeSignature           bool
	Attachments                          []file

	LabelIDs, AddLabelIDs, RemoveLabelIDs []string
	LabelOption                           string

	DisplayName            string
	AutoCreateParentLabels *bool
	labelLook

	Criteria criteria
	Action   action

	generic        map[string]any // the same, for the schema and for binding an approval
	awaitsApproval bool           // the listing needs an approval that cannot be asked for
}

type file struct {
	Filename string
	Content  []byte
	MIMEType string
	Inline   bool

	partID string // its place in the source that it was read from
}

type empty struct{}

// wireMail is a message or, with MessageID, a draft.
type wireMail struct {
	ID                string           `json:"id"`
	MessageID         string           `json:"messageId,omitempty"`
	ThreadID          string           `json:"threadId,omitempty"`
	Sender            string           `json:"sender,omitempty"`
	To                []string         `json:"toRecipients,omitempty"`
	Cc                []string         `json:"ccRecipients,omitempty"`
	Bcc               []string         `json:"bccRecipients,omitempty"`
	Names             []wireName       `json:"addressDisplayNames,omitempty"`
	Date              string           `json:"date,omitempty"`
	InternalDate      string           `json:"internalDate,omitempty"`
	Subject           string           `json:"subject,omitempty"`
	Snippet           string           `json:"snippet,omitempty"`
	Text              string           `json:"plaintextBody,omitempty"`
	HTML              string           `json:"htmlBody,omitempty"`
	Raw               string           `json:"raw,omitempty"`
	AttachmentIDs     []string         `json:"attachmentIds,omitempty"`
	Attachments       []wireAttachment `json:"attachments,omitempty"`
	LabelIDs          []string         `json:"labelIds,omitempty"`
	HistoryID         string           `json:"historyId,omitempty"`
	OriginalMessageID string           `json:"originalMessageId,omitempty"`
	Size              int              `json:"sizeEstimate,omitempty"`
	ViewURL           string           `json:"viewUrl,omitempty"`
}

type wireName struct {
	EmailAddress string `json:"emailAddress"`
	DisplayName  string `json:"displayName"`
}

type wireAttachment struct {
	ID       string `json:"id,omitempty"`
	Filename string `json:"filename,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	PartID   string `json:"partId,omitempty"`
}

type wireThread struct {
	ID           string     `json:"id"`
	MessageCount int        `json:"messageCount,omitempty"`
	Messages     []wireMail `json:"messages,omitempty"`
	ViewURL      string     `json:"viewUrl,omitempty"`
}

// wireList is the result of any of the four listings.
type wireList struct {
	Threads       []wireThread `json:"threads,omitempty"`
	Drafts        []wireMail   `json:"drafts,omitempty"`
	Labels        []wireLabel  `json:"labels,omitempty"`
	Filters       []*filter    `json:"filters,omitempty"`
	NextPageToken string       `json:"nextPageToken,omitempty"`
	Estimate      int          `json:"resultCountEstimate,omitempty,string"`
	Omitted       struct {
		Counts []wireOmission `json:"omittedReasonCounts"`
	} `json:"omittedContent,omitzero"`
}

type wireOmission struct {
	Reason string `json:"reason"`
	Count  int    `json:"omittedCount"`
}

type wireMessageLabels struct {
	MessageID string   `json:"messageId"`
	LabelIDs  []string `json:"labelIds,omitempty"`
}

type wireLabel struct {
	ID   string `json:"labelId"`
	Name string `json:"name"`
	Type string `json:"labelType"`
	labelLook
	Messages       int `json:"messagesTotal,omitempty"`
	MessagesUnread int `json:"messagesUnread,omitempty"`
	Threads        int `json:"threadsTotal,omitempty"`
	ThreadsUnread  int `json:"threadsUnread,omitempty"`
}

type labelLook struct {
	Color       labelColor `json:"color,omitzero"`
	Preset      string     `json:"colorPreset,omitempty"`
	LabelList   string     `json:"labelListVisibility,omitempty"`
	MessageList string     `json:"messageListVisibility,omitempty"`
}

type labelColor struct {
	BackgroundColor string `json:"backgroundColor,omitempty"`
	TextColor       string `json:"textColor,omitempty"`
}

type filter struct {
	ID       string   `json:"id"`
	Criteria criteria `json:"criteria"`
	Action   action   `json:"action"`

	matches matcher
}

type criteria struct {
	From           string   `json:"from,omitempty"`
	To             string   `json:"to,omitempty"`
	Subject        string   `json:"subject,omitempty"`
	Words          []string `json:"containWords,omitempty"`
	NotWords       []string `json:"doesNotContainWords,omitempty"`
	Query          string   `json:"query,omitempty"`
	HasAttachment  bool     `json:"hasAttachment,omitempty"`
	Size           int      `json:"size,omitempty"`
	SizeComparison string   `json:"sizeComparison,omitempty"`
}

type action struct {
	Add    []string `json:"addLabelIds,omitempty"`
	Remove []string `json:"removeLabelIds,omitempty"`
}
