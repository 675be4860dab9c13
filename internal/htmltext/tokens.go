package htmltext

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A token is a tag or a run of text.
type token struct {
	kind html.TokenType
	atom atom.Atom // zero for a tag that HTML does not know
	name string
	text string // of a text token, or the inside of an element such as <style>
	attributes

	end        int  // where it ends in the source
	inHead     bool // nothing up to here is for the reader
	isUnclosed bool // it is an element such as <style>, and text is the rest of the source
}

type attributes []html.Attribute

// lookup returns the value of an attribute, and whether there is one.
func (list attributes) lookup(name string) (string, bool) {
	for _, a := range list {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (list attributes) attr(name string) string {
	value, _ := list.lookup(name)
	return value
}

func (list attributes) has(name string) bool {
	_, ok := list.lookup(name)
	return ok
}

// tokens yields the tags and the text of src, each valid until the next. A
// script, style, title or Word's settings come as their start tag alone. A tag
// with too many attributes ends the sequence with an error token.
func tokens(src string) iter.Seq[*token] {
	return func(yield func(*token) bool) {
		s := scanner{src: src, last: map[string]int{}}
		s.seek(0)
		var t token
		inHead := true
		for s.next() {
			t = s.token()
			if t.kind == html.CommentToken || t.kind == html.DoctypeToken {
				continue
			}
			inHead = inHead && t.fitsHead()
			t.inHead = inHead
			switch {
			case t.opensMetadata():
				s.readInside(&t)
			case !t.isUnrendered():
				s.z.NextIsNotRawText() // or the tags in a <noscript> would come out as text
			}
			if s.overLimit {
				break
			}
			t.end = s.offset
			if !yield(&t) {
				return
			}
		}
		if s.overLimit {
			yield(&token{kind: html.ErrorToken})
		}
	}
}

// readInside reads past the element that t opens. One that is never closed hides
// all that follows, as in a browser. But in the head, where that would leave the
// mail blank, it is taken for a slip: <title/> is empty, and <title> ends at <body>.
func (s *scanner) readInside(t *token) {
	start := s.offset
	switch {
	case s.hasAhead("/" + t.name):
	case t.name == "xml", t.inHead && t.kind == html.SelfClosingTagToken:
		s.z.NextIsNotRawText()
		return
	case t.inHead && s.hasAhead("body"):
		s.seek(start + indexTag(s.src[start:], "body"))
		t.text = s.src[start:s.offset]
		return
	}
	for end := start; s.next(); end = s.offset {
		if s.kind != html.TextToken && s.token().name == t.name && s.kind == html.EndTagToken {
			t.text = s.src[start:end]
			return
		}
	}
	t.text, t.isUnclosed = s.src[start:], true
}

// opensMetadata reports whether t begins an element that is not for the reader.
func (t *token) opensMetadata() bool {
	isStart := t.kind == html.StartTagToken || t.kind == html.SelfClosingTagToken
	return isStart && (t.atom == atom.Script || t.atom == atom.Style || t.atom == atom.Title || t.name == "xml")
}

// fitsHead reports whether t may stand before the body begins.
func (t *token) fitsHead() bool {
	switch t.atom {
	case atom.Html, atom.Head, atom.Meta, atom.Link, atom.Base:
		return true
	}
	isBlank := t.kind == html.TextToken && strings.Trim(t.text, " \t\r\n\ufeff") == ""
	return isBlank || t.opensMetadata()
}
