package gmailmcptest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (b *mailbox) createFilter(args *arguments) (any, error) {
	matches, err := b.compileCriteria(args.Criteria)
	if err := cmp.Or(err, b.checkAction(args.Action)); err != nil {
		return nil, err
	}
	serial := b.next()
	f := &filter{ID: "filter-" + strconv.Itoa(serial), Criteria: args.Criteria, Action: args.Action, place: position{serial: -serial}, matches: matches}
	b.filters = append(b.filters, f)
	return f, nil
}

func (b *mailbox) listFilters(args *arguments) (any, error) {
	filters, next, err := paginate(b.filters, func(f *filter) position { return f.place }, func(*filter) bool { return true }, args)
	return wireList{Filters: filters, NextPageToken: next}, err
}

func (b *mailbox) checkAction(a action) error {
	count := func(prefix string) int {
		return len(slices.DeleteFunc(slices.Clone(a.Add), func(id string) bool { return !strings.HasPrefix(id, prefix) }))
	}
	if len(a.Add)+len(a.Remove) == 0 || count(userLabelPrefix) > 1 || count("CATEGORY_") > 1 {
		return invalid("action: it must change a label, and add at most one user label and one category.")
	}
	return b.checkLabels(slices.Concat(a.Add, a.Remove))
}

func (b *mailbox) compileCriteria(c criteria) (matcher, error) {
	if c.Query != "" && len(c.Words)+len(c.NotWords) > 0 || (c.Size == 0) != (c.SizeComparison == "") {
		return nil, invalid("criteria: query rules out the lists of words, and size needs sizeComparison.")
	}
	query, err := b.compile(c.Query, true)
	terms := []matcher{query, textMatcher("from", c.From), textMatcher("to", c.To), textMatcher("subject", c.Subject), not(anyWord(c.NotWords))}
	if len(c.Words) > 0 {
		terms = append(terms, anyWord(c.Words))
	}
	if c.HasAttachment {
		terms = append(terms, hasAttachment)
	}
	if c.Size != 0 {
		terms = append(terms, sizeMatcher(c.SizeComparison == "LARGER", c.Size))
	}
	return allOf(terms...), err
}

func anyWord(words []string) matcher {
	var terms []matcher
	for _, word := range words {
		terms = append(terms, textMatcher("", word))
	}
	return anyOf(terms...)
}
