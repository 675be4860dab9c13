package gmailmcp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	hintNotMCP   = "check the endpoint's URL, and any proxy or sign-in page on the way"
	hintNoToken  = "no token could be had: check the credentials, or sign in again; refresh tokens die after 7 days while the consent screen is in Testing"
	hintBadToken = "sign in again; if the token is fresh, the OAuth client is not marked for use by an AI-powered agent: " +
		"make one at https://console.cloud.google.com/auth/overview/personal?apis=ws,wsmcp,tasksmcp&clientType=desktop&isAgent=true"
	hintOwnHTTP  = "with option.WithHTTPClient, credential options are ignored and that client must add the token; otherwise "
	hintDisabled = "enable both gmail.googleapis.com and gmailmcp.googleapis.com in the Cloud project: " +
		"https://console.cloud.google.com/apis/library/gmail.googleapis.com and https://console.cloud.google.com/apis/library/gmailmcp.googleapis.com"
	hintNoMailbox = "the account may have no Gmail mailbox: open https://mail.google.com as that user; a service account must act for a user who has one"
	hintLabelIDs  = "queries take label names and changes take label ids"
	hintSensitive = "trash and spam have methods of their own, such as TrashThread and UnmarkThreadSpam"

	// How to learn the outcome of a write that is not safe to repeat.
	verifySent   = "do not send it again before searching in:sent for it, which can take a minute to show it"
	verifyDraft  = "look for the change with Drafts before trying again"
	verifyLabel  = "look for the label with ListLabels before trying again"
	verifyFilter = "look for the filter with Filters before trying again"
	verifyOther  = "look for its effect in the mailbox before trying again"
)

// advise adds what depends on this call to an error from the endpoint.
func (op *operation) advise(e *Error, message string) {
	rejected := e.kind == nil || e.isOneOf(ErrInvalidArgument, ErrNotFound)
	switch {
	case errors.Is(e.kind, ErrUnauthenticated) && op.opaqueHTTP:
		e.Hint = hintOwnHTTP + e.Hint
	case errors.Is(e.kind, ErrDailyQuota):
		e.Hint = "the quota renews at midnight Pacific time, in " + e.RetryAfter.Round(time.Minute).String()
	case mentions(message, missingScopeWords) && len(op.tool.scopes) > 0:
		e.Hint = "sign in again with the scope " + scopePrefix + strings.Join(op.tool.scopes, " or gmail.")
	case rejected && op.input.State != "" && mentions(message, "requeststate", "request state", "request_state", "expired", "elicitation"):
		e.kind, e.Hint = ErrApprovalStale, "this call did nothing; if the approval was not used elsewhere, call again without the answer to be asked anew"
	case rejected && e.Hint == "":
		e.Hint = mixUp(op.args)
	}
}

var (
	draftID = regexp.MustCompile(`^r-?\d+$`)
	// labelID matches a user label's id, or one of Gmail's own.
	labelID = regexp.MustCompile(`^(Label_.+|CATEGORY_.+|INBOX|UNREAD|STARRED|IMPORTANT|SENT|DRAFT|CHAT|TRASH|SPAM)$`)
)

// mixUp names an argument that looks like the wrong sort of id. Ids are opaque,
// so their looks may explain a refusal but never cause one.
func mixUp(arguments []byte) (hint string) {
	var args struct {
		MessageID        string   `json:"messageId"`
		ReplyToMessageID string   `json:"replyToMessageId"`
		DraftID          string   `json:"draftId"`
		LabelID          string   `json:"labelId"`
		LabelIDs         []string `json:"labelIds"`
		FilterAction
		Action FilterAction `json:"action"`
	}
	if json.Unmarshal(arguments, &args) != nil {
		return ""
	}
	if draftID.MatchString(args.MessageID) || draftID.MatchString(args.ReplyToMessageID) {
		return "that looks like a draft id where a message id belongs: use the draft's MessageID, or a method for drafts"
	}
	if args.DraftID != "" && !draftID.MatchString(args.DraftID) {
		return "a draft id is the draft's ID, not its MessageID"
	}
	for _, id := range slices.Concat([]string{args.LabelID}, args.LabelIDs, args.AddLabelIDs, args.RemoveLabelIDs, args.Action.AddLabelIDs, args.Action.RemoveLabelIDs) {
		if id == LabelTrash || id == LabelSpam {
			hint = hintSensitive
		} else if id != "" && !labelID.MatchString(id) {
			return fmt.Sprintf("%q looks like a label's name, but %s: LabelByName gives the id", id, hintLabelIDs)
		}
	}
	return hint
}
