package mailtext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"gmailmcp.example/gmailmcp"
)

// contextBytes is how much of a folded quote is shown above an answer to it.
const contextBytes = 64

// An entry is a message as a transcript shows it.
type entry struct {
	message *gmailmcp.Message
	pieces  []piece // what stands below its header
}

// A piece is lines of a transcript. Those that stand for a fold can give its text back.
type piece struct {
	lines    string
	folded   string
	source   int
	answered bool // lines hold the end of the quote, for the text below
}

// newEntry folds what c, the content of m, repeats from h, and adds m to h. With
// a nil h, it folds nothing.
func newEntry(m *gmailmcp.Message, c content, h *history, links *linkTable) entry {
	e := entry{message: m}
	switch {
	case c.isSnippet:
		e.addNotice(snippetNotice)
	case c.text == "" && len(c.notices) == 0:
		e.addNotice("[no text]")
	}
	if h == nil {
		e.addText(c.text, links)
	} else {
		e.addFolded(c.text, h, links)
	}
	if notice := c.plainNotice(); notice != "" {
		e.addNotice(notice)
		e.addText(c.plainOnly, links)
	}
	for _, notice := range c.notices {
		e.addNotice(notice)
	}
	return e
}

func (e *entry) addNotice(notice string) {
	e.pieces = append(e.pieces, piece{lines: notice + "\n"})
}

func (e *entry) addText(text string, links *linkTable) {
	e.pieces = append(e.pieces, piece{lines: mailLines(links.shorten(text))})
}

func (e *entry) addFolded(text string, h *history, links *linkTable) {
	d := parse(text)
	folds := h.fold(e.message, d)
	done := 0
	for i, f := range folds {
		folded := span{start: d.lines[f.lines.start].inBody.start, end: d.lines[f.lines.end-1].inBody.end}
		below := d.lines[f.lines.end:]
		if i+1 < len(folds) {
			below = d.lines[f.lines.end:folds[i+1].lines.start]
		}
		p := foldedPiece(f, folded.of(text), below, links)
		if i > 0 && !p.answered && f.trails(folds[i-1]) {
			p.lines = ""
		}
		e.addText(text[done:folded.start], links)
		e.pieces = append(e.pieces, p)
		done = folded.end
	}
	e.addText(text[done:], links)
}

// foldedPiece returns what stands for f, which has that text and those lines shown below it.
func foldedPiece(f fold, text string, below []line, links *linkTable) piece {
	p := piece{folded: text, source: f.source}
	switch number := f.source + 1; {
	case f.kind == sameClosing:
		p.lines = fmt.Sprintf("[as in #%d]\n", number)
	case f.kind == sameHeader:
		p.lines = fmt.Sprintf("[header of #%d]\n", number)
	case f.kind == wholeQuote:
		p.lines = fmt.Sprintf("[quote of #%d]\n", number)
	case f.kind == partQuote && len(below) > 0 && mayAnswer(below[0]):
		p.lines = fmt.Sprintf("[quote from #%d, ending:]\n", number) + mailLines("> …"+ending(links.shorten(text)))
		p.answered = true
	default:
		p.lines = fmt.Sprintf("[quote from #%d]\n", number)
	}
	return p
}

// mayAnswer reports whether l may be an answer to a quote above it.
func mayAnswer(l line) bool { return l.voice != marked && !isSeparator(l.text) }

// unfolded returns the lines of p with as much of its text as room more bytes hold.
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
	limit -= len(above) + len(below)
	if limit < contextBytes {
		return p.lines
	}
	return above + cut(all, limit) + below
}

// ending returns the last words of a quote, on one line.
func ending(quoted string) string {
	s := strings.Join(strings.Fields(textOf(scanLines(quoted))), " ")
	start := max(len(s)-contextBytes, 0)
	for start > 0 && !canBeginAt(s, start) {
		start--
	}
	return s[start:]
}

// canBeginAt reports whether a word begins at s[i], or a character if the word is very long.
func canBeginAt(s string, i int) bool {
	return s[i-1] == ' ' || len(s)-i >= 2*contextBytes && utf8.RuneStart(s[i])
}
