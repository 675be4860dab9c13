package htmltext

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

// A layout sets text in lines. It holds each separator back until text follows,
// so empty elements leave no trace.
type layout struct {
	out    strings.Builder
	opened []int // the signs that are open, outermost first
	cells  cells

	// What the next text is owed.
	breaks int
	quotes int // depth of <blockquote>
	bullet string
	space  bool
	marks  marks
}

// separate asks for at least that many line ends.
func (l *layout) separate(breaks int) { l.breaks = max(l.breaks, breaks) }

// newline asks for one more line end.
func (l *layout) newline() { l.breaks = min(l.breaks+1, paragraphBreak) }

// flow writes s with its white space collapsed.
func (l *layout) flow(s string) {
	l.space = l.space || strings.TrimLeftFunc(s, unicode.IsSpace) != s
	for word := range strings.FieldsSeq(s) {
		l.write(word)
		l.space = true
	}
	l.space = strings.TrimRightFunc(s, unicode.IsSpace) != s
}

// insert writes s ahead of the next text, which still gets its line ends.
func (l *layout) insert(s string) {
	breaks := min(l.breaks, lineBreak)
	l.flow(" " + s + " ")
	l.breaks = breaks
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
	if l.breaks > 0 || l.cells.entered != nil {
		l.keepMarks(0) // Marks end with their line or cell, so that each can be read alone.
	}
	still := l.keepMarks(l.marks)
	switch {
	case l.cells.continuesRow():
		// A row stays on its line, though mail programs wrap each cell in a <p>.
		l.out.WriteString(" | ")
		l.cells.begin(l.out.Len())
		l.out.WriteString(l.bullet)
	case l.out.Len() == 0:
		l.beginLine()
	case l.breaks > 0:
		l.out.WriteString(strings.Repeat("\n", l.breaks))
		l.beginLine()
	case l.space:
		l.out.WriteByte(' ')
	}
	for i, sign := range signs {
		if (l.marks&^still)&sign.mark != 0 {
			l.out.WriteString(sign.before)
			l.opened = append(l.opened, i)
		}
	}
	l.out.WriteString(s)
	l.breaks, l.bullet, l.space = 0, "", false
}

// keepMarks closes the marks that are not wanted and those inside them. It
// returns the ones that are still open.
func (l *layout) keepMarks(wanted marks) marks {
	var still marks
	kept := 0
	for ; kept < len(l.opened) && signs[l.opened[kept]].mark&wanted != 0; kept++ {
		still |= signs[l.opened[kept]].mark
	}
	for _, i := range slices.Backward(l.opened[kept:]) {
		l.out.WriteString(signs[i].after)
	}
	l.opened = l.opened[:kept]
	return still
}

func (l *layout) beginLine() {
	l.out.WriteString(strings.Repeat("> ", min(l.quotes, maxIndent)))
	l.cells.begin(l.out.Len())
	l.out.WriteString(l.bullet)
}
