package integration_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"gmailmcp.example/gmailmcp"
)

// A term is one kind of search term that Client.Messages sends. It may find too
// much, since Messages tests what comes back, but never too little.
type term struct {
	name, syntax phrase
	narrow       narrower
}

// A narrower sets a field of req so that m still matches. It reports false if m
// gives it nothing to search for, or if the field is taken.
type narrower func(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool

var terms = []term{
	{name: "from-address", syntax: `from:"ann@example.com"`, narrow: bySender(regexp.MustCompile(`^` + addressPattern + `$`))},
	{name: "from-domain", syntax: `from:"example.com"`, narrow: bySender(regexp.MustCompile(`@[\w.-]+$`))},
	{name: "to", syntax: "{to: cc: bcc:}, for an address in To,", narrow: byRecipient(func(m *gmailmcp.Message) []string { return m.ToRecipients })},
	{name: "cc", syntax: "{to: cc: bcc:}, for an address in Cc,", narrow: byRecipient(func(m *gmailmcp.Message) []string { return m.CcRecipients })},
	{name: "bcc", syntax: "{to: cc: bcc:}, for an address in Bcc,", narrow: byRecipient(func(m *gmailmcp.Message) []string { return m.BccRecipients })},
	{name: "subject-word", syntax: `subject:"word"`, narrow: bySubject(`(?:^| )([a-zA-Z]{4,})(?: |$)`)},
	{name: "subject-code", syntax: `subject:"PO-7731"`, narrow: bySubject(`(?:^| )([a-zA-Z]+-\d+)(?: |$)`)},
	{name: "subject-price", syntax: `subject:"€20"`, narrow: bySubject(`(?:^| )(\p{Sc}\d+)(?: |$)`)},
	{name: "subject-unspaced", syntax: `subject:"报告", inside 季度报告,`, narrow: bySubject(`\p{Han}{2}(\p{Han}{2})`)},
	{name: "label", syntax: `label:"name"`, narrow: byUserLabel},
	{name: "in-inbox", syntax: "in:inbox", narrow: byLabel(gmailmcp.LabelInbox)},
	{name: "in-sent", syntax: "in:sent", narrow: byLabel(gmailmcp.LabelSent)},
	{name: "in-trash", syntax: "in:trash", narrow: byLabel(gmailmcp.LabelTrash)},
	{name: "is-unread", syntax: "is:unread", narrow: byLabel(gmailmcp.LabelUnread)},
	{name: "is-starred", syntax: "is:starred", narrow: byLabel(gmailmcp.LabelStarred)},
	{name: "is-important", syntax: "is:important", narrow: byLabel(gmailmcp.LabelImportant)},
	{name: "category-social", syntax: "category:social", narrow: byLabel(gmailmcp.LabelCategorySocial)},
	{name: "category-promotions", syntax: "category:promotions", narrow: byLabel(gmailmcp.LabelCategoryPromotions)},
	{name: "category-updates", syntax: "category:updates", narrow: byLabel(gmailmcp.LabelCategoryUpdates)},
	{name: "category-forums", syntax: "category:forums", narrow: byLabel(gmailmcp.LabelCategoryForums)},
	{name: "negation", syntax: "-is:starred", narrow: byNoStar},
	{name: "larger", syntax: "larger:, in the bytes of sizeEstimate,", narrow: bySize},
	{name: "has-attachment", syntax: "has:attachment", narrow: byAttachment},
}

const addressPattern = `[\w.+-]+@[\w.-]+`

var plainAddress = regexp.MustCompile(`^` + addressPattern + `$`)

func bySender(part *regexp.Regexp) narrower {
	return func(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
		if req.From != "" {
			return false
		}
		req.From = part.FindString(m.Sender)
		return req.From != ""
	}
}

func byRecipient(recipients func(*gmailmcp.Message) []string) narrower {
	return func(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
		i := slices.IndexFunc(recipients(m), plainAddress.MatchString)
		if req.To != "" || i < 0 {
			return false
		}
		req.To = recipients(m)[i]
		return true
	}
}

// bySubject searches for the pattern's group.
func bySubject(pattern string) narrower {
	word := regexp.MustCompile(pattern)
	return func(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
		match := word.FindStringSubmatch(m.Subject)
		if match == nil {
			return false
		}
		req.Subject += " " + match[1]
		return true
	}
}

func byLabel(id string) narrower {
	return func(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
		if !slices.Contains(m.LabelIDs, id) {
			return false
		}
		req.LabelIDs = append(req.LabelIDs, id)
		return true
	}
}

func byUserLabel(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
	i := slices.IndexFunc(m.LabelIDs, func(id string) bool { return strings.HasPrefix(id, "Label_") })
	return i >= 0 && byLabel(m.LabelIDs[i])(req, m)
}

func byNoStar(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
	if slices.Contains(m.LabelIDs, gmailmcp.LabelStarred) {
		return false
	}
	req.WithoutLabelIDs = []string{gmailmcp.LabelStarred}
	return true
}

func bySize(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
	req.LargerThan = max(0, m.SizeEstimate-1)
	return req.LargerThan > 0
}

func byAttachment(req *gmailmcp.MessagesRequest, m *gmailmcp.Message) bool {
	req.HasAttachment = len(m.Attachments) > 0
	return req.HasAttachment
}

func (t term) check() check {
	return check{
		name:    "term/" + t.name,
		guess:   t.syntax + " finds each message that it describes",
		affects: "Messages and package watch miss mail when they send this term",
		run: func(s *session) outcome {
			if s.searchByTime().status != holds {
				skip("it needs search/epoch-seconds")
			}
			groups := shared(s, "term groups", func() []termGroup { return groupTerms(s.candidates()) })
			for _, group := range groups {
				if slices.ContainsFunc(group.terms, t.is) {
					return s.searchInGroup(t, group)
				}
			}
			return outcome{status: skipped, seen: "no recent mail to try it on"}
		},
	}
}

func (t term) is(other term) bool { return t.name == other.name }

// A termGroup is terms that one search can try together, since one message has them all.
type termGroup struct {
	message *gmailmcp.Message
	terms   []term
	request gmailmcp.MessagesRequest
}

func newTermGroup(m *gmailmcp.Message, wanted []term) termGroup {
	group := termGroup{
		message: m,
		request: gmailmcp.MessagesRequest{After: m.InternalDate, Before: m.InternalDate.Add(time.Second), IncludeTrash: true},
	}
	for _, t := range wanted {
		if t.narrow(&group.request, m) {
			group.terms = append(group.terms, t)
		}
	}
	return group
}

// groupTerms covers the terms with few searches, since each costs ten requests.
func groupTerms(candidates []*gmailmcp.Message) []termGroup {
	var groups []termGroup
	remaining := slices.Clone(terms)
	for {
		var largest termGroup
		for _, m := range candidates {
			if group := newTermGroup(m, remaining); len(group.terms) > len(largest.terms) {
				largest = group
			}
		}
		if len(largest.terms) == 0 {
			return groups
		}
		groups = append(groups, largest)
		remaining = slices.DeleteFunc(remaining, func(t term) bool { return slices.ContainsFunc(largest.terms, t.is) })
	}
}

// searchInGroup gives a term a search of its own only if that of its group fails.
func (s *session) searchInGroup(t term, group termGroup) outcome {
	together := shared(s, "terms with "+string(group.terms[0].name), func() outcome { return s.searchFor(group) })
	if together.status == holds || len(group.terms) == 1 {
		return together
	}
	return s.searchFor(newTermGroup(group.message, []term{t}))
}

func (s *session) searchFor(group termGroup) outcome {
	for m, err := range s.client.Messages(s.ctx, &group.request) {
		if errors.Is(err, gmailmcp.ErrInvalidArgument) {
			return failed(describe(err))
		}
		if must(m, err).ID == group.message.ID {
			return held("")
		}
	}
	return failed("it missed a message that it describes")
}
