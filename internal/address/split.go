package address

import (
	"regexp"
	"strings"
)

// An item is the text between two separators. Its three forms have the same
// length, so an index into one is an index into all.
type item struct {
	text      string // as written
	unquoted  string // with each quoted name overwritten by underscores
	structure string // the same, and with each comment overwritten by spaces
	separator byte   // the comma or semicolon after it, or 0 at the end

	// mayStartGroup is set if a semicolon, which ends a group, comes anywhere after it.
	mayStartGroup bool
}

var (
	// quotedName matches only quotes that open and close at the edges of words.
	// The inch marks in `Ann 5" <a@example.com>, Bo 6" <b@example.com>` do not.
	quotedName = regexp.MustCompile(`(?:^|[ ,;:(])("(?:\\.|[^"\\])*")(?:$|[ ,;:()<])`)

	// comment matches text in round brackets, which may hold one more pair. It
	// stops at an angle bracket, so that an unclosed one hides no recipient.
	comment = regexp.MustCompile(`(\((?:[^()<]|\([^()<]*\))*\))`)
)

// split cuts entry at each comma and semicolon outside quotes and comments, and
// leaves out blank items.
func split(entry string) []item {
	unquoted := overwrite(entry, quotedName, '_')
	structure := overwrite(unquoted, comment, ' ')
	lastSemicolon := strings.LastIndexByte(structure, ';')

	var items []item
	for start := 0; start < len(entry); {
		end, separator := len(entry), byte(0)
		if i := strings.IndexAny(structure[start:], ",;"); i >= 0 {
			end, separator = start+i, structure[start+i]
		}
		if strings.TrimSpace(entry[start:end]) != "" {
			items = append(items, item{
				text:          entry[start:end],
				unquoted:      unquoted[start:end],
				structure:     structure[start:end],
				separator:     separator,
				mayStartGroup: end <= lastSemicolon,
			})
		}
		start = end + 1
	}
	return items
}

// overwrite fills the first group of each match of pattern with filler.
func overwrite(s string, pattern *regexp.Regexp, filler byte) string {
	out := []byte(s)
	for _, match := range pattern.FindAllStringSubmatchIndex(s, -1) {
		for i := match[2]; i < match[3]; i++ {
			out[i] = filler
		}
	}
	return string(out)
}
