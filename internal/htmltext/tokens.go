package htmltext

import (
	"io"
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
	text string // of a text token, or the inside of a <style>
	end  int    // where it ends in the source
	attributes
}

// attributes are those that bear on the text.
type attributes struct {
	id, class, style, media string
	href, alt               string
	start, colspan          string
	hidden, open            bool
	hints                   []declaration // what attributes such as bgcolor say
}

// hugeTag is the size in bytes from which a tag may hold enough attributes to
// slow the tokenizer down.
const hugeTag = 2048

// tokens yields the tags and the text of src, each valid until the next. A
// script, style, title or Word's settings come as their start tag alone, made
// self-closing, unless they are never closed. One that is left open in the head
// ends at <body>.
func tokens(src string) iter.Seq[*token] {
	return func(yield func(*token) bool) {
		s := scanner{z: html.NewTokenizer(strings.NewReader(src)), src: src, last: map[string]int{}}
		var t token
		for s.next() {
			t = s.token()
			if t.kind == html.CommentToken || t.kind == html.DoctypeToken {
				continue
			}
			switch isMetadata := t.opensMetadata(); {
			case isMetadata && s.hasAhead("/"+t.name):
				t.kind, t.text = html.SelfClosingTagToken, s.skipTo(html.EndTagToken, t.name)
			case isMetadata && t.kind == html.StartTagToken && s.hasAhead("body"):
				s.z.NextIsNotRawText()
				s.skipTo(html.StartTagToken, "body")
				continue
			default:
				s.z.NextIsNotRawText() // or the tags in a <noscript> would come out as text
			}
			t.end = s.offset
			if !yield(&t) {
				return
			}
		}
	}
}

type scanner struct {
	z      *html.Tokenizer
	kind   html.TokenType
	src    string
	offset int            // where the current token ends
	last   map[string]int // the results of lastTag
}

func (s *scanner) next() bool {
	s.kind = s.z.Next()
	s.offset += len(s.z.Raw())
	return s.kind != html.ErrorToken
}

func (s *scanner) token() token {
	t := token{kind: s.kind}
	if t.kind == html.TextToken {
		t.text = string(s.z.Text())
		return t
	}
	isHuge := len(s.z.Raw()) >= hugeTag
	name, more := s.z.TagName()
	t.atom, t.name = atom.Lookup(name), atom.String(name)
	for more {
		var key, value []byte
		key, value, more = s.z.TagAttr()
		t.set(key, value)
	}
	if isHuge && t.name != "" {
		// A tokenizer's set of attribute names never shrinks, and clearing it for
		// each later tag would take quadratic time. A new one starts from the bare
		// tag, which may be a <style>.
		s.z = html.NewTokenizer(io.MultiReader(strings.NewReader("<"+t.name+">"), strings.NewReader(s.src[s.offset:])))
		s.z.Next()
	}
	return t
}

func (t *token) set(key, value []byte) {
	switch string(key) {
	case "id":
		t.id = string(value)
	case "class":
		t.class = string(value)
	case "style":
		t.style = string(value)
	case "media":
		t.media = string(value)
	case "href":
		t.href = string(value)
	case "alt":
		t.alt = string(value)
	case "start":
		t.start = string(value)
	case "colspan":
		t.colspan = string(value)
	case "hidden":
		t.hidden = true
	case "open":
		t.open = true
	default:
		if p, ok := hintedProperty(t.atom, key); ok {
			t.hints = append(t.hints, hint(p, string(value)))
		}
	}
}

// opensMetadata reports whether t begins an element that is not for the reader.
func (t *token) opensMetadata() bool {
	isMetadata := t.atom == atom.Script || t.atom == atom.Style || t.atom == atom.Title || t.name == "xml"
	return isMetadata && t.kind != html.EndTagToken
}

// hasAhead reports whether the source has "<" and name after the current token.
func (s *scanner) hasAhead(name string) bool {
	last, ok := s.last[name]
	if !ok {
		last = lastTag(s.src, name)
		s.last[name] = last
	}
	return last >= s.offset
}

// skipTo reads up to a tag of that kind and name, and returns the source before it.
func (s *scanner) skipTo(kind html.TokenType, name string) string {
	start, end := s.offset, s.offset
	for s.next() {
		if s.kind != html.TextToken && s.token().name == name && s.kind == kind {
			break
		}
		end = s.offset
	}
	return s.src[start:end]
}

// lastTag returns where src last has "<" and name, in any case, or -1.
func lastTag(src, name string) int {
	last := -1
	for from := 0; ; from++ {
		i := strings.IndexByte(src[from:], '<')
		if i < 0 {
			return last
		}
		from += i
		if rest := src[from+1:]; len(rest) >= len(name) && strings.EqualFold(rest[:len(name)], name) {
			last = from
		}
	}
}
