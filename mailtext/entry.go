package mailtext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gmailmcp.example/gmailmcp"
)

const (
	// gutter begins each line of mail. Unlike escaping what resembles a header,
	// it leaves no look-alike to think of.
	gutter = "| "

	// contextBytes is how much of a dropped quote is shown above an answer to it.
	contextBytes = 80
)

// An entry is a message as a transcript shows it.
type entry struct {
	message *gmailmcp.Message
	pieces  []piece // what stands below its header
}

// A piece is lines of a transcript. Those that stand for a quote can give it back.
type piece struct {
	lines    string
	folded   string
	source   int
	answered bool // lines hold the end of the quote, for the text below
}

// newEntry folds the quotes in m, and adds m to h.
func newEntry(m *gmailmcp.Message, c content, h *history, links *linkTable) entry {
	e := entry{message: m}
	text, plainOnly := c.text, c.plainOnly
	if c.isSnippet {
		text = ""
	}
	d := parse(text)
	done := 0
	for _, q := range h.add(d, senderNames(m)) {
		dropped := span{d.passages[q.first].inBody.start, d.passages[q.last].inBody.end}
		e.pieces = append(e.pieces,
			piece{lines: mailLines(links.shorten(text[done:dropped.start]))},
			fold(q, text[dropped.start:dropped.end], q.last == len(d.passages)-1))
		done = dropped.end
	}

	rest := mailLines(links.shorten(text[done:]))
	switch s := snippet(m); {
	case text == "" && s == "":
		rest = "[no text]\n"
	case text == "":
		rest = snippetNotice + "\n" + mailLines(s)
	case plainOnly != "":
		rest += plainNotice + "\n" + mailLines(links.shorten(plainOnly))
	}
	e.pieces = append(e.pieces, piece{lines: rest})
	return e
}

// fold returns what stands for q, whose text is quoted.
func fold(q quote, quoted string, endsMessage bool) piece {
	p := piece{folded: quoted, source: q.source}
	switch {
	case q.whole:
		p.lines = fmt.Sprintf("[quote of #%d]\n", q.source+1)
	case endsMessage:
		p.lines = fmt.Sprintf("[quote from #%d]\n", q.source+1)
	default:
		p.lines = fmt.Sprintf("[quote from #%d, ending:]\n", q.source+1) + mailLines("> …"+ending(quoted))
		p.answered = true
	}
	return p
}

// unfolded returns the lines of p with as much of the quote as room more bytes hold.
func (p piece) unfolded(room int, links *linkTable) string {
	limit := len(p.lines) + room
	all := mailLines(links.shorten(p.folded))
	if len(all) <= limit {
		return all
	}
	above, below := fmt.Sprintf("[quote from #%d, beginning:]\n", p.source+1), cutNotice
	if p.answered {
		below += p.lines
	}
	if limit -= len(above) + len(below); limit < contextBytes {
		return p.lines
	}
	return above + cut(all, limit) + below
}

// mailLines returns text behind the gutter. Blank lines go from its ends, and a
// run of them becomes one.
func mailLines(text string) string {
	var b strings.Builder
	lines := scanLines(text)
	for i, l := range lines {
		b.WriteString(gutter + strings.TrimRight(text[l.inBody.start:l.inBody.end], " \t") + "\n")
		if l.endsParagraph && i < len(lines)-1 {
			b.WriteString("|\n")
		}
	}
	return b.String()
}

// ending returns the last words of a quote, on one line.
func ending(quoted string) string {
	var words []string
	for _, l := range scanLines(quoted) {
		words = slices.AppendSeq(words, strings.FieldsSeq(l.text))
	}
	s := strings.Join(words, " ")
	start := max(len(s)-contextBytes, 0)
	for start > 0 && (!utf8.RuneStart(s[start]) || s[start-1] != ' ' && len(s)-start < 2*contextBytes) {
		start-- // Back to the start of a word, or in a long one, of a character.
	}
	return s[start:]
}
