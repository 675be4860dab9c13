package mailtext

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// htmlText renders HTML the way mail programs write a plain part, so that a
// quote in one form matches its source in the other. It reads tokens because
// html.Parse refuses a whole document that nests over 512 deep.
func htmlText(src string, styles []style) string {
	src = strings.ToValidUTF8(src, "\ufffd") // Else broken bytes could join across a tag.
	var r renderer
	for i := range styles {
		r.scopes = append(r.scopes, scope{style: &styles[i]})
	}
	for t := range shownTokens(src) {
		switch t.Type {
		case html.TextToken:
			r.text(t.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.open(t)
		case html.EndTagToken:
			r.close(t.DataAtom)
		}
	}
	r.endLink()
	r.closeMarks(0)
	return r.out.String()
}

// A renderer knows what each element means for the text.
type renderer struct {
	layout
	scopes       []scope
	preformatted bool
	midRow       bool  // the current table row has had a cell
	lists        []int // the next number of each open list, or bulleted
	href         string
	linkStart    int // where the text of the open link begins in out
}

const bulleted = -1

func (r *renderer) text(s string) {
	r.restyle(s)
	if r.preformatted {
		r.verbatim(s)
	} else {
		r.flow(s)
	}
}

// restyle asks for the marks that belong around text.
func (r *renderer) restyle(text string) {
	r.wanted = r.wanted[:0]
	for _, s := range r.scopes {
		if s.covers(text) {
			r.wanted = append(r.wanted, s.marks)
		}
	}
}

func (r *renderer) open(t html.Token) {
	r.edge(t.DataAtom)
	for i := range r.scopes {
		r.scopes[i].enter(t)
	}
	switch t.DataAtom {
	case atom.Br:
		r.newline()
	case atom.Blockquote:
		r.quotes++
	case atom.Pre:
		r.preformatted = true
	case atom.Ul:
		r.lists = append(r.lists, bulleted)
	case atom.Ol:
		start, err := strconv.Atoi(attr(t, "start"))
		if err != nil {
			start = 1
		}
		r.lists = append(r.lists, start)
	case atom.Li:
		r.item()
	case atom.Td, atom.Th:
		if r.midRow {
			r.cells++
		}
		r.midRow = true
	case atom.A:
		r.endLink()
		r.href, r.linkStart = strings.Join(strings.Fields(attr(t, "href")), ""), r.out.Len()
	case atom.Img:
		if alt := strings.TrimSpace(attr(t, "alt")); alt != "" {
			r.restyle(alt)
			r.flow(" [image: " + alt + "] ")
		}
	}
}

func (r *renderer) close(tag atom.Atom) {
	r.edge(tag)
	for i := range r.scopes {
		r.scopes[i].leave(tag)
	}
	switch tag {
	case atom.Blockquote:
		r.quotes = max(r.quotes-1, 0)
	case atom.Pre:
		r.preformatted = false
	case atom.Ul, atom.Ol:
		r.lists = r.lists[:max(len(r.lists)-1, 0)]
	case atom.Li:
		r.bullet = ""
	case atom.A:
		r.endLink()
	}
}

// edge does what is the same at both ends of an element.
func (r *renderer) edge(tag atom.Atom) {
	switch tag {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hr, atom.Pre:
		r.separate(paragraphBreak)
	case atom.Div, atom.Ul, atom.Ol, atom.Li, atom.Dl, atom.Dt, atom.Dd, atom.Address,
		atom.Article, atom.Aside, atom.Caption, atom.Center, atom.Details, atom.Fieldset,
		atom.Figcaption, atom.Figure, atom.Footer, atom.Form, atom.Header, atom.Legend,
		atom.Main, atom.Nav, atom.Option, atom.Section, atom.Summary:
		r.separate(lineBreak)
	case atom.Table, atom.Tr, atom.Blockquote:
		r.midRow, r.rowBegun, r.cells = false, false, 0
		r.separate(lineBreak)
	case atom.Td, atom.Th, atom.Button:
		r.space = true
	}
}

func (r *renderer) item() {
	r.bullet = "- "
	last := len(r.lists) - 1
	if last < 0 {
		return
	}
	if n := r.lists[last]; n != bulleted {
		r.bullet = strconv.Itoa(n) + ". "
		r.lists[last]++
	}
	r.bullet = strings.Repeat("  ", min(last, maxIndent)) + r.bullet
}

// endLink writes where the open link leads, unless its text has said so.
func (r *renderer) endLink() {
	href := r.href
	r.href = ""
	scheme, _, _ := strings.Cut(strings.ToLower(href), ":")
	if href == "" || href[0] == '#' || scheme == "javascript" || scheme == "data" {
		return
	}
	if text := r.out.String()[r.linkStart:]; !sameTarget(strings.TrimLeft(text, " \n>|-*~)"), href) {
		spaced := r.space
		r.restyle(href)
		r.flow(" <" + href + ">")
		r.space = spaced
	}
}

func attr(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
