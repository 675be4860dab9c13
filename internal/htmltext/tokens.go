package htmltext

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A token is a tag or a run of text.
type token struct {
	html.Token
	end    int  // where it ends in the source
	inHead bool // nothing up to here is for the reader

	// Of an element that is not for the reader, such as <style>.
	inside     string
	isUnclosed bool // so inside is the rest of the source
}

// lookup returns the value of an attribute, and whether t has it.
func (t *token) lookup(name string) (string, bool) {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (t *token) attr(name string) string {
	value, _ := t.lookup(name)
	return value
}

func (t *token) has(name string) bool {
	_, ok := t.lookup(name)
	return ok
}

// tokens yields the tags and the text of src, each valid until the next. A
// script, style, title or Word's settings come as their start tag alone. A tag
// with too many attributes ends the sequence with an error token.
func tokens(src string) iter.Seq[*token] {
	return func(yield func(*token) bool) {
		s := scanner{src: src, last: map[string]int{}}
		s.seek(0)
		t := token{inHead: true}
		for s.next() {
			t = token{Token: s.z.Token(), inHead: t.inHead}
			if len(t.Attr) > maxAttributes {
				s.overLimit = true
				break
			}
			if t.Type == html.CommentToken || t.Type == html.DoctypeToken {
				continue
			}
			t.inHead = t.inHead && t.fitsHead()
			switch {
			case t.opensMetadata():
				s.readInside(&t)
			case !t.isUnrendered():
				s.z.NextIsNotRawText() // or the tags in a <noscript> would come out as text
			}
			t.end = s.offset
			if !yield(&t) {
				return
			}
		}
		if s.overLimit {
			yield(&token{Token: html.Token{Type: html.ErrorToken}})
		}
	}
}

// readInside reads past the element that t opens. One that is never closed hides
// all that follows, as in a browser. But in the head, where that would leave the
// mail blank, it is taken for a slip: <title/> is empty, and <title> ends at <body>.
func (s *scanner) readInside(t *token) {
	start := s.offset
	switch {
	case s.hasAhead("/" + t.Data):
	case t.Data == "xml", t.inHead && t.Type == html.SelfClosingTagToken:
		s.z.NextIsNotRawText()
		return
	case t.inHead && s.hasAhead("body"):
		s.seek(start + indexTag(s.src[start:], "body"))
		t.inside = s.src[start:s.offset]
		return
	}
	for end := start; s.next(); end = s.offset {
		if name, _ := s.z.TagName(); s.kind == html.EndTagToken && string(name) == t.Data {
			t.inside = s.src[start:end]
			return
		}
	}
	t.inside, t.isUnclosed = s.src[start:], true
}

// opensMetadata reports whether t begins an element that is not for the reader.
func (t *token) opensMetadata() bool {
	isStart := t.Type == html.StartTagToken || t.Type == html.SelfClosingTagToken
	return isStart && (t.DataAtom == atom.Script || t.DataAtom == atom.Style || t.DataAtom == atom.Title || t.Data == "xml")
}

// fitsHead reports whether t may stand before the body begins.
func (t *token) fitsHead() bool {
	switch t.DataAtom {
	case atom.Html, atom.Head, atom.Meta, atom.Link, atom.Base:
		return true
	}
	isBlank := t.Type == html.TextToken && strings.Trim(t.Data, " \t\r\n\ufeff") == ""
	return isBlank || t.opensMetadata()
}
