package htmltext

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// context is what an element hands down to the text inside it.
type context struct {
	quotes       int // depth of <blockquote>
	preformatted bool
	link         *link
	list         *list
	grid         *grid
}

type list struct {
	depth    int
	numbered bool
	next     int
}

// A renderer knows what each element means for the text.
type renderer struct {
	layout
	emphasis   bool
	hides      bool
	withHidden strings.Builder
	link       *link  // of the last text, until its target is written
	linkStart  int    // where the text of that link begins in out
	linkedAlt  string // of the last image in that link, until it is known whether the link needs it
	loose      grid   // for cells outside any table
}

func (r *renderer) finish() string {
	r.writeLinkedImage()
	r.follow(nil)
	r.keepMarks(0)
	return r.cells.showGaps(r.out.String())
}

func (r *renderer) text(s string, e *element) {
	s = printable.Visible(s)
	trimmed := strings.TrimSpace(s)
	if trimmed != "" {
		r.withHidden.WriteString(trimmed)
		r.withHidden.WriteByte(' ')
	}
	switch {
	case trimmed == "" && !e.preformatted:
		r.space = r.space || s != "" && !e.isGone()
	case !e.onAnyScreen(look.showsText):
		r.hides = r.hides || strings.ContainsFunc(s, isWordy)
		r.space = r.space || e.onAnyScreen(look.takesRoom)
	case trimmed == "|" && r.cells.continuesRow(): // The cells have a border already.
	case e.preformatted:
		r.dropCaptionedImage(trimmed, e.link)
		r.prepare(s, e)
		r.verbatim(s)
	default:
		r.dropCaptionedImage(trimmed, e.link)
		r.prepare(s, e)
		r.flow(s)
	}
}

// hide notes text that is in no element and that the reader cannot see.
func (r *renderer) hide(s string) {
	r.withHidden.WriteString(s)
	r.hides = r.hides || strings.ContainsFunc(s, isWordy)
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// prepare sets the layout up for text inside e.
func (r *renderer) prepare(text string, e *element) {
	r.writeLinkedImage()
	r.follow(e.link)
	r.quotes, r.marks = e.quotes, e.marks.around(text)
	if !r.emphasis {
		r.marks &^= stressed
	}
}

// inherit gives e its context.
func (r *renderer) inherit(e *element) {
	e.context = e.parent.context
	switch e.atom {
	case atom.Blockquote:
		e.quotes++
	case atom.Pre:
		e.preformatted = true
	case atom.A:
		e.link = newLink(e)
	case atom.Table:
		e.grid = &grid{}
	case atom.Ul, atom.Ol:
		e.list = &list{numbered: e.atom == atom.Ol, next: number(e.attr("start"))}
		if outer := e.parent.list; outer != nil {
			e.list.depth = outer.depth + 1
		}
	}
}

func (r *renderer) open(e *element) {
	r.inherit(e)
	if e.isGone() {
		return
	}
	r.edge(e)
	switch e.atom {
	case atom.Br:
		r.newline()
	case atom.Li:
		r.bullet = e.list.bullet()
	case atom.Img:
		r.image(e)
	case atom.Tr:
		r.gridOf(e).next = 0
	case atom.Td, atom.Th:
		r.cells.enter(r.gridOf(e), min(max(number(e.attr("colspan")), 1), maxColumns))
	}
}

func (r *renderer) close(e *element) {
	if e.isGone() {
		return
	}
	r.edge(e)
	if e.atom == atom.Li {
		r.bullet = ""
	}
}

// edge does what is the same at both ends of an element.
func (r *renderer) edge(e *element) {
	switch {
	case e.role == paragraph, e.atom == atom.Hr:
		r.separate(paragraphBreak)
	case e.role == table, e.role == row, e.atom == atom.Blockquote:
		r.cells.endRow()
		r.separate(lineBreak)
	case e.role == cell, e.atom == atom.Button:
		r.space = true
	case e.isBlock && e.role != void:
		r.separate(lineBreak)
	}
}

func (r *renderer) gridOf(e *element) *grid {
	if e.grid == nil {
		return &r.loose
	}
	return e.grid
}

// number reads an attribute whose default is 1.
func number(attribute string) int {
	if attribute == "" {
		return 1
	}
	n, err := strconv.Atoi(attribute)
	if err != nil {
		return 1
	}
	return n
}

// bullet returns what begins the next item. A nil list is an item's own.
func (l *list) bullet() string {
	if l == nil {
		return "- "
	}
	indent := strings.Repeat("  ", min(l.depth, maxIndent))
	if !l.numbered {
		return indent + "- "
	}
	l.next++
	return indent + strconv.Itoa(l.next-1) + ". "
}
