package prompt

import (
	"fmt"
	"strings"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// lineBytes keeps a line of detail within 80 columns, since no character is
// wider in columns than it is long in bytes. A line that the terminal wrapped
// would start to the left of the bar.
const lineBytes = 72

// A Question is shown as plain text: nothing in it can control the terminal.
type Question struct {
	Heading string // one line, shown as it is
	Detail  string // other people's text, shown behind a bar so that it cannot pose as an option
	Options []string
}

func (q Question) format() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n%s\n", printable.Line(q.Heading))
	for paragraph := range strings.Lines(printable.Text(q.Detail)) {
		for _, line := range wrap(paragraph) {
			fmt.Fprintf(&b, "  | %s\n", line)
		}
	}
	for i, option := range q.Options {
		fmt.Fprintf(&b, "%d) %s\n", i+1, printable.Line(option))
	}
	return b.String()
}

// wrap breaks a paragraph into lines of at most lineBytes, at spaces where it can.
func wrap(paragraph string) []string {
	var lines []string
	rest := strings.Join(strings.Fields(paragraph), " ")
	for len(rest) > lineBytes {
		line := strings.ToValidUTF8(rest[:lineBytes], "") // without a character that was cut in two
		if space := strings.LastIndexByte(line, ' '); space > 0 {
			line = line[:space]
		}
		lines = append(lines, line)
		rest = strings.TrimPrefix(rest[len(line):], " ")
	}
	return append(lines, rest)
}
