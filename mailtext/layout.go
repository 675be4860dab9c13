package mailtext

import (
	"slices"
	"strings"
	"unicode"
)

const (
	lineBreak      = 1
	paragraphBreak = 2

	// maxIndent bounds the nesting that a line shows. Without it, deep nesting
	// would make the output quadratic.
	maxIndent = 8
)

// marks stand before and after a run of text.
type marks struct{ before, after string }

// A layout sets text in lines. It holds each separator back until text follows,
// so empty elements leave no trace.
type layout struct {
	out      strings.Builder
	quotes   int     // depth of <blockquote>
	rowBegun bool    // the current table row has text
	opened   []marks // outermost first

	// Owed before the next text.
	breaks int
	cells  int
	bullet string
	space  bool
	wanted []marks
}

// separate asks for at least that many line ends.
func (l *layout) separate(breaks int) { l.breaks = max(l.breaks, breaks) }

// newline asks for one more line end.
func (l *layout) newline() { l.breaks = min(l.breaks+1, paragraphBreak) }

// flow writes s with its white space collapsed.
func (l *layout) flow(s string) {
	l.space = l.space || strings.TrimLeftFunc(s, unicode.IsSpace) != s
	wrote := false
	for word := range strings.FieldsSeq(s) {
		if strings.TrimFunc(word, isInvisible) != "" {
			l.space = l.space || wrote
			l.write(word)
			wrote = true
		}
	}
	l.space = l.space || strings.TrimRightFunc(s, unicode.IsSpace) != s
}

// verbatim writes s with its lines and spaces.
func (l *layout) verbatim(s string) {
	for line := range strings.Lines(s) {
		text, ended := strings.CutSuffix(line, "\n")
		if text != "" {
			l.write(text)
		}
		if ended {
			l.newline()
		}
	}
}

func (l *layout) write(s string) {
	kept := 0 // Marks end with their line or cell, so that each can be read alone.
	for l.breaks+l.cells == 0 && kept < min(len(l.opened), len(l.wanted)) && l.opened[kept] == l.wanted[kept] {
		kept++
	}
	l.closeMarks(kept)
	switch {
	case l.out.Len() == 0:
		l.beginLine()
	case l.cells > 0 && l.rowBegun:
		// A row stays on its line, though mail programs wrap each cell in a <p>.
		l.out.WriteString(strings.Repeat(" |", l.cells) + " " + l.bullet)
	case l.breaks > 0:
		l.out.WriteString(strings.Repeat("\n", l.breaks))
		l.beginLine()
	case l.space:
		l.out.WriteByte(' ')
	}
	for _, m := range l.wanted[kept:] {
		l.out.WriteString(m.before)
		l.opened = append(l.opened, m)
	}
	l.out.WriteString(s)
	l.breaks, l.cells, l.bullet, l.space, l.rowBegun = 0, 0, "", false, true
}

// closeMarks ends all but the outermost keep marks.
func (l *layout) closeMarks(keep int) {
	for _, m := range slices.Backward(l.opened[keep:]) {
		l.out.WriteString(m.after)
	}
	l.opened = l.opened[:keep]
}

func (l *layout) beginLine() {
	l.out.WriteString(strings.Repeat("> ", min(l.quotes, maxIndent)))
	l.out.WriteString(strings.Repeat("| ", l.cells))
	l.out.WriteString(l.bullet)
}
