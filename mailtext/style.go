package mailtext

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A style is a look of text that marks around it stand for.
type style struct {
	marks
	tags   []atom.Atom
	css    *regexp.Regexp // what sets it in a style attribute
	except []string       // texts that read right without marks
}

var (
	struck = style{
		marks: marks{"~~", "~~"},
		tags:  []atom.Atom{atom.S, atom.Strike, atom.Del},
		css:   regexp.MustCompile(`(?i)text-decoration(-line)?\s*:[^;]*line-through`),
	}
	raised = style{
		marks:  marks{"^(", ")"},
		tags:   []atom.Atom{atom.Sup},
		css:    regexp.MustCompile(`(?i)vertical-align\s*:\s*super`),
		except: []string{"st", "nd", "rd", "th", "er", "ème", "®", "™", "©"},
	}
	lowered = style{
		marks: marks{"_(", ")"},
		tags:  []atom.Atom{atom.Sub},
		css:   regexp.MustCompile(`(?i)vertical-align\s*:\s*sub`),
	}
	// stressed ignores CSS, which mail programs add to what they quote.
	stressed = style{
		marks: marks{"*", "*"},
		tags:  []atom.Atom{atom.B, atom.Strong, atom.I, atom.Em, atom.U, atom.Mark},
	}

	// meaningStyles change what text says: 10<sup>6</sup> is not 106.
	meaningStyles = []style{struck, raised, lowered}
	// threadStyles also show what someone picked out in a quote.
	threadStyles = []style{struck, stressed, raised, lowered}
)

func (s *style) isSetBy(t html.Token) bool {
	switch t.DataAtom {
	case atom.Img, atom.Br, atom.Hr, atom.Input, atom.Col, atom.Wbr:
		return false // No end tag would end it.
	}
	return slices.Contains(s.tags, t.DataAtom) || s.css != nil && s.css.MatchString(attr(t, "style"))
}

// A scope follows where a style is in force.
type scope struct {
	*style
	tag   atom.Atom // of the outermost element that set it
	depth int       // open elements with that tag, from that one inwards
}

func (s *scope) enter(t html.Token) {
	if t.DataAtom == s.tag && (s.tag == atom.P || s.tag == atom.Li || s.tag == atom.Td || s.tag == atom.Tr) {
		s.depth = 0 // These may end where the next begins.
	}
	switch {
	case s.depth > 0 && t.DataAtom == s.tag:
		s.depth++
	case s.depth == 0 && t.Type == html.StartTagToken && s.isSetBy(t):
		s.tag, s.depth = t.DataAtom, 1
	}
}

func (s *scope) leave(tag atom.Atom) {
	if s.depth > 0 && tag == s.tag {
		s.depth--
	}
}

func (s *scope) covers(text string) bool {
	return s.depth > 0 && !slices.Contains(s.except, strings.TrimSpace(text))
}
