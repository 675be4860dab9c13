package htmltext

import (
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A scanner is a tokenizer that knows its place in the source.
type scanner struct {
	z         *html.Tokenizer
	kind      html.TokenType
	src       string
	offset    int            // where the current token ends
	last      map[string]int // the results of lastTag
	overLimit bool
	kept      strings.Builder

	unread     string // what the tokenizer has yet to get
	separators int    // in what it got for the current token
}

// seek goes on from that offset of the source.
func (s *scanner) seek(offset int) {
	s.z, s.offset, s.unread = html.NewTokenizer(s), offset, s.src[offset:]
}

func (s *scanner) next() bool {
	s.separators = 0
	s.kind = s.z.Next()
	s.offset += len(s.z.Raw())
	return s.kind != html.ErrorToken && !s.overLimit
}

// token returns the current token, and notes if it has too many attributes.
func (s *scanner) token() token {
	if s.kind == html.TextToken {
		return token{kind: s.kind, text: s.keep(s.z.Text())}
	}
	source := s.src[s.offset-len(s.z.Raw()) : s.offset]
	name, more := s.z.TagName()
	t := token{kind: s.kind, atom: atom.Lookup(name), name: atom.String(name)}
	if more {
		t.attributes = make([]html.Attribute, 0, min(strings.Count(source, `="`), maxAttributes))
	}
	for more && len(t.attributes) < maxAttributes {
		var key, value []byte
		key, value, more = s.z.TagAttr()
		t.attributes = append(t.attributes, html.Attribute{Key: s.keep(key), Val: s.keep(value)})
	}
	s.overLimit = s.overLimit || more
	return t
}

// keep returns b as a string, which shares its allocation with others.
func (s *scanner) keep(b []byte) string {
	const blockSize = 4096
	if s.kept.Cap()-s.kept.Len() < len(b) {
		s.kept.Reset()
		s.kept.Grow(max(len(b), blockSize))
	}
	s.kept.Write(b)
	return s.kept.String()[s.kept.Len()-len(b):]
}

var tagStart = regexp.MustCompile(`^</?[a-zA-Z]`)

// Read feeds the tokenizer, and stops it in a tag that may hold a flood of
// attributes, each of which it would store. A limit on the tag's size would not
// do, since one with an inline image is as large.
func (s *scanner) Read(p []byte) (int, error) {
	const chunkSize = 32 << 10
	s.overLimit = s.overLimit || s.separators > maxSeparators && tagStart.MatchString(s.src[s.offset:])
	if s.unread == "" || s.overLimit {
		return 0, io.EOF
	}
	n := copy(p[:min(len(p), chunkSize)], s.unread)
	for _, separator := range []string{" ", "\t", "\n", "\f", "\r", "/", `"`, "'"} {
		s.separators += strings.Count(s.unread[:n], separator)
	}
	s.unread = s.unread[n:]
	return n, nil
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

// indexTag returns where src first has "<" and name, in any case, or -1.
func indexTag(src, name string) int {
	for from := 0; ; from++ {
		i := strings.IndexByte(src[from:], '<')
		if i < 0 {
			return -1
		}
		from += i
		if rest := src[from+1:]; len(rest) >= len(name) && strings.EqualFold(rest[:len(name)], name) {
			return from
		}
	}
}

// lastTag is like indexTag, but returns the last place.
func lastTag(src, name string) int {
	last := -1
	for {
		i := indexTag(src[last+1:], name)
		if i < 0 {
			return last
		}
		last += 1 + i
	}
}
