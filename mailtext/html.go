package mailtext

import (
	"io"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// hugeTag is the size in bytes from which a tag may hold enough attributes to
// slow the tokenizer down.
const hugeTag = 2048

// htmlText renders HTML the way mail programs write a plain part, so that a
// quote in one form matches its source in the other. It reads tokens because
// html.Parse refuses a whole document that nests over 512 deep.
func htmlText(src string) string {
	if src == "" {
		return ""
	}
	var r renderer
	z := html.NewTokenizer(strings.NewReader(src))
	for z.Next() != html.ErrorToken {
		size := len(z.Raw())
		src = src[size:]
		t := z.Token()
		if size >= hugeTag && len(t.Attr) > 0 {
			// A tokenizer's set of attribute names never shrinks, and clearing
			// it for each later tag would take quadratic time. A new one
			// starts from the bare tag, which may be a <style>.
			z = html.NewTokenizer(io.MultiReader(strings.NewReader("<"+t.Data+">"), strings.NewReader(src)))
			z.Next()
		}
		switch t.Type {
		case html.TextToken:
			r.text(t.Data)
		case html.StartTagToken, html.SelfClosingTagToken:
			r.hidden = t.Type == html.StartTagToken && isHidden(t.DataAtom)
			if !r.hidden {
				z.NextIsNotRawText() // Or the tags in a <noscript> would come out as text.
			}
			r.open(t)
		case html.EndTagToken:
			r.hidden = false
			r.close(t.DataAtom)
		}
	}
	r.endLink()
	return r.out.String()
}

func isHidden(tag atom.Atom) bool {
	return tag == atom.Script || tag == atom.Style || tag == atom.Title
}

// A renderer knows what each element means for the text.
type renderer struct {
	layout
	hidden       bool
	preformatted bool
	midRow       bool  // the current table row has had a cell
	lists        []int // the next number of each open list, or bulleted
	href         string
	linkStart    int // where the text of the open link begins in out
}

const bulleted = -1

func (r *renderer) text(s string) {
	switch {
	case r.hidden:
	case r.preformatted:
		r.verbatim(s)
	default:
		r.flow(s)
	}
}

func (r *renderer) open(t html.Token) {
	r.edge(t.DataAtom)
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
			r.flow(" [image: " + alt + "] ")
		}
	}
}

func (r *renderer) close(tag atom.Atom) {
	r.edge(tag)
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
	case atom.S, atom.Strike, atom.Del:
		r.write("~~") // Struck-out text means the opposite of the text alone.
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
	if text := r.out.String()[r.linkStart:]; !sameTarget(strings.TrimLeft(text, " \n>|-"), href) {
		spaced := r.space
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
