package gmailmcp

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Term returns a search term whose value stays text, whatever it holds:
// Term("subject", `Q3 "final"`) is subject:"Q3 final". Gmail has no escape for
// a quotation mark and ignores punctuation, so it becomes a space. An empty
// operator searches everywhere, and one that starts with "-" negates.
//
// A search refuses a term with no word in it, as it might match everything.
func Term(operator, value string) string {
	phrase := `"` + strings.Join(strings.FieldsFunc(value, endsWord), " ") + `"`
	operator, negated := strings.CutPrefix(strings.TrimSpace(operator), "-")
	if operator = notOperator.ReplaceAllString(operator, ""); operator != "" {
		phrase = operator + ":" + phrase
	}
	if negated {
		return "-" + phrase
	}
	return phrase
}

var notOperator = regexp.MustCompile(`\W`)

func endsWord(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune(`"\“”„‟＂«»〝〞〟`, r)
}

// After returns a search term for mail since t, to the second. A date written
// into a query would mean midnight in a time zone that Google does not name.
func After(t time.Time) string { return "after:" + epochSeconds(t) }

// Before returns a search term for mail before t, to the second.
func Before(t time.Time) string { return "before:" + epochSeconds(t) }

func epochSeconds(t time.Time) string { return strconv.FormatInt(max(0, t.Unix()), 10) }

// queryPart matches a label's id used as its name, or else a quoted phrase, so
// that nothing inside a phrase is taken for an operator.
var queryPart = regexp.MustCompile(`\b(?i:label):"?(Label_\d+)(?:["\s)}]|$)|"[^"]*"`)

var searchable = regexp.MustCompile(`[\pL\pN\p{So}]`)

// checkQuery refuses what the endpoint would answer wrongly without a word.
func checkQuery(query string) *Error {
	for _, part := range queryPart.FindAllStringSubmatch(query, -1) {
		if id := part[1]; id != "" {
			e := invalid("query", "has the label id %s, which matches nothing", id)
			e.Hint = hintLabelIDs + "; if that is the label's name, write it in lower case"
			return e
		}
		if !searchable.MatchString(part[0]) {
			return invalid("query", "has a term with an empty value, or only punctuation")
		}
	}
	return nil
}
