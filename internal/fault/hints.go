package fault

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Hints that the client's own checks give too.
const (
	HintLabelIDs  = "queries take label names and changes take label ids"
	HintSensitive = "trash and spam have methods of their own, such as TrashThread and UnmarkThreadSpam"
)

const (
	hintNotMCP   = "check the endpoint's URL, and any proxy or sign-in page on the way"
	hintRedirect = "redirects are not followed; " + hintNotMCP
	hintTooLarge = "ask for less; WithMaxReplyBytes sets the limit on bytes"
	hintNoToken  = "no token could be had: check the credentials, or sign in again; " +
		"refresh tokens die after 7 days while the consent screen is in Testing, but not in a project in Personal mode"
	hintBadToken = "sign in again; if the token is fresh, the OAuth client is not marked for use by an AI-powered agent: " +
		"tick that box in https://console.cloud.google.com/auth/clients, or see docs/setup.md"
	hintOwnHTTP  = "the client given to option.WithHTTPClient must add the token; otherwise "
	hintDisabled = "enable both gmail.googleapis.com and gmailmcp.googleapis.com in the Cloud project: " +
		"https://console.cloud.google.com/apis/library/gmail.googleapis.com and " +
		"https://console.cloud.google.com/apis/library/gmailmcp.googleapis.com"
	hintNoMailbox = "the account may have no Gmail mailbox: open https://mail.google.com as that user; " +
		"a service account must act for a user who has one"
	hintGmailLimit = "this is one of Gmail's own limits for the user: wait, for RetryAfter if it is set"
	hintStale      = "this call did nothing; if the approval was not used elsewhere, call again without the answer to be asked anew"
)

// hint says what to do about an error reply.
func hint(req Request, v Verdict) string {
	is := func(kind error) bool { return errors.Is(v.Kind, kind) }
	switch {
	case v.Hint != "":
		return v.Hint
	case is(ErrUnauthenticated) && req.OpaqueHTTP:
		return hintOwnHTTP + hintBadToken
	case is(ErrUnauthenticated):
		return hintBadToken
	case is(ErrMissingScope) && len(req.Scopes) > 0:
		return "sign in again with the scope https://www.googleapis.com/auth/gmail." + strings.Join(req.Scopes, " or gmail.")
	case is(ErrServiceDisabled):
		return hintDisabled
	case is(ErrPolicyBlocked):
		return "only a Workspace administrator can allow this"
	case is(ErrRateLimited):
		return "wait a minute; clients of one user should share a Limiter"
	case is(ErrDailyQuota):
		return HintRenewal(v.RetryAfter) + "; a project in the Scaled Tier has more"
	case v.Kind == nil, is(ErrInvalidArgument), is(ErrNotFound):
		return wrongKindOfID(req.Arguments)
	}
	return ""
}

// HintRenewal says that the day's requests renew after that wait.
func HintRenewal(wait time.Duration) string {
	return "it renews at midnight Pacific time, in " + wait.Round(time.Minute).String()
}

var (
	draftID = regexp.MustCompile(`^r-?\d+$`)
	// labelID matches the id of a user's label, or of one of Gmail's own.
	labelID = regexp.MustCompile(`^(Label_.+|CATEGORY_.+|INBOX|UNREAD|STARRED|IMPORTANT|SENT|DRAFT|CHAT|TRASH|SPAM)$`)
)

type labelChange struct {
	Add    []string `json:"addLabelIds"`
	Remove []string `json:"removeLabelIds"`
}

// wrongKindOfID names an argument that looks like another kind of id. Ids are
// opaque, so their looks may explain a refusal but never cause one.
func wrongKindOfID(arguments []byte) string {
	var args struct {
		MessageID        string      `json:"messageId"`
		ReplyToMessageID string      `json:"replyToMessageId"`
		DraftID          string      `json:"draftId"`
		LabelID          string      `json:"labelId"`
		LabelIDs         []string    `json:"labelIds"`
		Action           labelChange `json:"action"`
		labelChange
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
	labels := slices.Concat([]string{args.LabelID}, args.LabelIDs, args.Add, args.Remove, args.Action.Add, args.Action.Remove)
	for _, id := range labels {
		if id != "" && !labelID.MatchString(id) {
			return fmt.Sprintf("%q looks like a label's name, but %s: LabelByName gives the id", id, HintLabelIDs)
		}
	}
	if slices.Contains(labels, "TRASH") || slices.Contains(labels, "SPAM") {
		return HintSensitive
	}
	return ""
}
