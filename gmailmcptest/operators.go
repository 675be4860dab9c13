package gmailmcptest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gmailmcp.example/gmailmcp"
)

// words is a message's text as a search sees it; see normalize.
type words struct{ all, from, to, cc, bcc, subject, filename string }

var textFields = map[string]func(*words) string{
	"":         func(w *words) string { return w.all },
	"from":     func(w *words) string { return w.from },
	"to":       func(w *words) string { return w.to },
	"cc":       func(w *words) string { return w.cc },
	"bcc":      func(w *words) string { return w.bcc },
	"subject":  func(w *words) string { return w.subject },
	"filename": func(w *words) string { return w.filename },
}

// normalize returns the words of s in lower case, each between spaces, so that
// a substring is a run of whole words.
func normalize(s string) string {
	var b strings.Builder
	b.Grow(len(s) + 2)
	b.WriteByte(' ')
	inWord := false
	for _, r := range s + " " {
		letter := unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || unicode.Is(unicode.So, r)
		alone := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.So) // written without spaces
		if inWord && (!letter || alone) {
			b.WriteByte(' ')
		}
		if inWord = letter && !alone; letter {
			b.WriteRune(unicode.ToLower(r))
		}
		if letter && alone {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

func (m *message) index() *words {
	if m.words != nil {
		return m.words
	}
	people := func(addresses ...string) string {
		names := slices.Clone(addresses)
		for _, n := range m.AddressDisplayNames {
			if slices.Contains(addresses, n.EmailAddress) {
				names = append(names, n.DisplayName)
			}
		}
		return normalize(strings.Join(names, " "))
	}
	w := &words{from: people(m.Sender), to: people(m.ToRecipients...), cc: people(m.CcRecipients...), bcc: people(m.BccRecipients...), subject: normalize(m.Subject)}
	for _, a := range m.Attachments {
		w.filename += normalize(a.Filename)
	}
	w.all = w.from + w.to + w.cc + w.bcc + w.subject + w.filename + normalize(m.text())
	m.words = w
	return w
}

func textMatcher(field, value string) matcher {
	if strings.EqualFold(value, "me") && slices.Contains([]string{"from", "to", "cc", "bcc"}, field) {
		value = Account
	}
	text, phrase := textFields[field], normalize(value)
	return func(m *message) bool { return strings.Contains(text(m.index()), phrase) }
}

func hasLabel(id string) matcher { return func(m *message) bool { return m.has(id) } }

func hasAttachment(m *message) bool { return len(m.Attachments) > 0 }

func hasUserLabel(m *message) bool {
	return slices.ContainsFunc(m.LabelIDs, func(id string) bool { return strings.HasPrefix(id, userLabelPrefix) })
}

var otherTabs = anyOf(hasLabel(gmailmcp.LabelCategorySocial), hasLabel(gmailmcp.LabelCategoryPromotions),
	hasLabel(gmailmcp.LabelCategoryUpdates), hasLabel(gmailmcp.LabelCategoryForums))

var fixedTerms = map[string]matcher{
	"is:unread":    hasLabel(unread),
	"is:read":      not(hasLabel(unread)),
	"is:starred":   hasLabel(gmailmcp.LabelStarred),
	"is:important": hasLabel(gmailmcp.LabelImportant),

	"in:inbox":     hasLabel(inbox),
	"in:sent":      hasLabel(sent),
	"in:trash":     hasLabel(trash),
	"in:draft":     hasLabel(gmailmcp.LabelDraft),
	"in:starred":   hasLabel(gmailmcp.LabelStarred),
	"in:important": hasLabel(gmailmcp.LabelImportant),
	"in:archive":   not(anyOf(hasLabel(inbox), hasLabel(sent), hasLabel(trash), hasLabel(gmailmcp.LabelDraft))),
	"in:anywhere":  allOf(),

	"has:attachment":   hasAttachment,
	"has:userlabels":   hasUserLabel,
	"has:nouserlabels": not(hasUserLabel),

	"category:primary":    not(otherTabs),
	"category:social":     hasLabel(gmailmcp.LabelCategorySocial),
	"category:promotions": hasLabel(gmailmcp.LabelCategoryPromotions),
	"category:updates":    hasLabel(gmailmcp.LabelCategoryUpdates),
	"category:forums":     hasLabel(gmailmcp.LabelCategoryForums),
}

func (p *parser) operator(name, value string) matcher {
	term := name + ":" + strings.ToLower(value)
	if fixed := fixedTerms[term]; fixed != nil {
		p.includeTrash = p.includeTrash || term == "in:trash" || term == "in:anywhere"
		return fixed
	}
	if name != "" && normalize(value) == " " {
		return p.fail("found no word in %q", term)
	}
	if textFields[name] != nil {
		return textMatcher(name, value)
	}
	if t, ok := parseDate(name, value); ok {
		since := func(m *message) bool { return m.place.millis >= t.UnixMilli() }
		if name == "after" || strings.HasPrefix(name, "newer") {
			return since
		}
		return not(since)
	}
	if n, unit, ok := parseAmount(value, "", "k", "m"); ok && (name == "size" || name == "larger" || name == "smaller") {
		return sizeMatcher(name != "smaller", n<<(10*unit))
	}
	if name == "label" { // By name: an id finds nothing.
		var labelled []matcher
		for _, l := range p.box.labels {
			if strings.EqualFold(labelSeparators.Replace(l.Name), labelSeparators.Replace(value)) {
				labelled = append(labelled, hasLabel(l.ID))
			}
		}
		return anyOf(labelled...)
	}
	return p.fail("lacks the search term %q", name+":"+value)
}

var labelSeparators = strings.NewReplacer(" ", "-", "/", "-")

func sizeMatcher(larger bool, size int) matcher {
	return func(m *message) bool {
		order := cmp.Compare(m.SizeEstimate, size)
		return larger && order > 0 || !larger && order < 0
	}
}

func parseDate(operator, value string) (time.Time, bool) {
	switch operator {
	case "after", "newer", "before", "older":
		if seconds, err := strconv.ParseInt(value, 10, 40); err == nil {
			return time.Unix(seconds, 0), true
		}
		t, err := time.Parse("2006/1/2", strings.ReplaceAll(value, "-", "/"))
		return t, err == nil
	case "newer_than", "older_than":
		var back [3]int
		n, unit, ok := parseAmount(value, "y", "m", "d")
		back[unit] = -n
		return time.Now().AddDate(back[0], back[1], back[2]), ok
	}
	return time.Time{}, false
}

var amount = regexp.MustCompile(`^(\d{1,9})([a-z]?)$`)

// parseAmount reads a number and the index of its unit.
func parseAmount(value string, units ...string) (n, unit int, ok bool) {
	m := amount.FindStringSubmatch(strings.ToLower(value))
	if m == nil || !slices.Contains(units, m[2]) {
		return 0, 0, false
	}
	n, _ = strconv.Atoi(m[1])
	return n, slices.Index(units, m[2]), true
}
