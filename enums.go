package gmailmcp

import "encoding/json"

// A MessageFormat says how much of a message to return. In a request, the zero
// value means [FormatFullContent].
type MessageFormat string

// Each format up to FormatFullContent adds to the one before it.
const (
	FormatMetadataOnly MessageFormat = "METADATA_ONLY" // addresses, date and labels
	FormatMinimal      MessageFormat = "MINIMAL"       // and subject and snippet
	FormatPlainText    MessageFormat = "PLAIN_TEXT"    // and plain body and attachment names
	FormatFullContent  MessageFormat = "FULL_CONTENT"  // and HTML body
	FormatRaw          MessageFormat = "RAW"           // the MIME source; not offered for threads
)

// A ThreadView says how much of each thread a search returns. In a request,
// the zero value means [ThreadViewMinimal].
type ThreadView string

// The views of a search. None has bodies.
const (
	ThreadViewMinimal      ThreadView = "THREAD_VIEW_MINIMAL"       // up to five messages as in FormatMinimal
	ThreadViewMetadataOnly ThreadView = "THREAD_VIEW_METADATA_ONLY" // the same without subject and snippet
	ThreadViewSummary      ThreadView = "THREAD_VIEW_SUMMARY"       // the newest message alone
	ThreadViewIDsOnly      ThreadView = "THREAD_VIEW_IDS_ONLY"      // ids, perhaps of withheld threads too
)

// A DraftView says how much of each draft a listing returns. In a request, the
// zero value means [DraftViewFull].
type DraftView string

// The views of a listing of drafts. Neither promises the HTML body.
const (
	DraftViewMetadataOnly DraftView = "DRAFT_VIEW_METADATA_ONLY" // ids, recipients and date
	DraftViewFull         DraftView = "DRAFT_VIEW_FULL"          // and subject and plain body
)

// An OmissionReason says why mail was withheld.
type OmissionReason string

// The known reasons. Expect others.
const (
	OmissionUnspecified       OmissionReason = "OMISSION_REASON_UNSPECIFIED"
	OmissionSpam              OmissionReason = "SPAM"
	OmissionConfidential      OmissionReason = "CONFIDENTIAL"
	OmissionEncrypted         OmissionReason = "ENCRYPTED"
	OmissionSuspiciousSender  OmissionReason = "SUSPICIOUS_SENDER"
	OmissionSuspiciousContent OmissionReason = "SUSPICIOUS_CONTENT"
	OmissionPromptInjection   OmissionReason = "PROMPT_INJECTION_SUSPECTED"
	// OmissionDataProtectionPolicy is an organisation's rule, or mail that only
	// waits for an approval, which a search on [DefaultEndpoint] asks for.
	OmissionDataProtectionPolicy OmissionReason = "DATA_PROTECTION_POLICY"
)

// The ids of Gmail's own labels. Remove LabelUnread to mark mail as read, and
// LabelInbox to archive it. LabelDraft and LabelSent cannot be changed. A
// message has at most one category.
const (
	LabelInbox     = "INBOX"
	LabelUnread    = "UNREAD"
	LabelStarred   = "STARRED"
	LabelImportant = "IMPORTANT"
	LabelSent      = "SENT"
	LabelDraft     = "DRAFT"
	LabelChat      = "CHAT"
	LabelTrash     = "TRASH"
	LabelSpam      = "SPAM"

	LabelCategoryPersonal   = "CATEGORY_PERSONAL"
	LabelCategorySocial     = "CATEGORY_SOCIAL"
	LabelCategoryPromotions = "CATEGORY_PROMOTIONS"
	LabelCategoryUpdates    = "CATEGORY_UPDATES"
	LabelCategoryForums     = "CATEGORY_FORUMS"
)

// A LabelType says who made a label.
type LabelType string

// The types of label.
const (
	LabelTypeSystem LabelType = "SYSTEM"
	LabelTypeUser   LabelType = "USER"
)

// A SensitiveLabel is a label that takes mail out of sight.
type SensitiveLabel string

// The sensitive labels.
const (
	SensitiveTrash SensitiveLabel = "TRASH"
	SensitiveSpam  SensitiveLabel = "SPAM"
)

// LabelListVisibility says whether Gmail shows a label in its list of labels.
type LabelListVisibility string

// A new label has LabelListShow.
const (
	LabelListShow         LabelListVisibility = "LABEL_SHOW"
	LabelListShowIfUnread LabelListVisibility = "LABEL_SHOW_IF_UNREAD"
	LabelListHide         LabelListVisibility = "LABEL_HIDE"
)

// MessageListVisibility says whether Gmail shows a label beside its messages.
type MessageListVisibility string

// A new label has MessageListShow.
const (
	MessageListShow MessageListVisibility = "SHOW"
	MessageListHide MessageListVisibility = "HIDE"
)

// A LabelColorPreset is one of Gmail's colours for labels.
type LabelColorPreset string

// The presets. A label with a custom colour reads back as ColorUnspecified.
const (
	ColorUnspecified LabelColorPreset = "LABEL_COLOR_PRESET_UNSPECIFIED"
	ColorBlack       LabelColorPreset = "LABEL_COLOR_PRESET_BLACK"
	ColorDarkGray    LabelColorPreset = "LABEL_COLOR_PRESET_DARK_GRAY"
	ColorGray        LabelColorPreset = "LABEL_COLOR_PRESET_GRAY"
	ColorLightGray   LabelColorPreset = "LABEL_COLOR_PRESET_LIGHT_GRAY"
	ColorWhite       LabelColorPreset = "LABEL_COLOR_PRESET_WHITE"
	ColorRed         LabelColorPreset = "LABEL_COLOR_PRESET_RED"
	ColorOrange      LabelColorPreset = "LABEL_COLOR_PRESET_ORANGE"
	ColorYellow      LabelColorPreset = "LABEL_COLOR_PRESET_YELLOW"
	ColorGreen       LabelColorPreset = "LABEL_COLOR_PRESET_GREEN"
	ColorMint        LabelColorPreset = "LABEL_COLOR_PRESET_MINT"
	ColorTeal        LabelColorPreset = "LABEL_COLOR_PRESET_TEAL"
	ColorBlue        LabelColorPreset = "LABEL_COLOR_PRESET_BLUE"
	ColorPurple      LabelColorPreset = "LABEL_COLOR_PRESET_PURPLE"
	ColorPink        LabelColorPreset = "LABEL_COLOR_PRESET_PINK"
	ColorDarkRed     LabelColorPreset = "LABEL_COLOR_PRESET_DARK_RED"
	ColorDarkOrange  LabelColorPreset = "LABEL_COLOR_PRESET_DARK_ORANGE"
	ColorDarkGreen   LabelColorPreset = "LABEL_COLOR_PRESET_DARK_GREEN"
	ColorDarkBlue    LabelColorPreset = "LABEL_COLOR_PRESET_DARK_BLUE"
	ColorDarkPurple  LabelColorPreset = "LABEL_COLOR_PRESET_DARK_PURPLE"
	ColorDarkPink    LabelColorPreset = "LABEL_COLOR_PRESET_DARK_PINK"
	ColorBrown       LabelColorPreset = "LABEL_COLOR_PRESET_BROWN"
)

// A SizeComparison says on which side of [FilterCriteria.Size] a message must be.
type SizeComparison string

// The comparisons.
const (
	SizeSmaller SizeComparison = "SMALLER"
	SizeLarger  SizeComparison = "LARGER"
)

// A Toggle is a setting that can be left out, so that an explicit false differs
// from the endpoint's default. The zero value leaves it out.
type Toggle int8

// The explicit values of a [Toggle].
const (
	On  Toggle = 1
	Off Toggle = -1
)

// MarshalJSON writes true, false or null.
func (t Toggle) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return json.Marshal(t == On)
}

// UnmarshalJSON reads true, false or null.
func (t *Toggle) UnmarshalJSON(data []byte) error {
	var on *bool
	if err := json.Unmarshal(data, &on); err != nil || on == nil {
		return err
	}
	*t = Off
	if *on {
		*t = On
	}
	return nil
}
