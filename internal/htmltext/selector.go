package htmltext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/css"
)

// A selector is a list of tests, read from the last: "div.note > p" is the name
// p, then a step to the parent, the class note and the name div.
type selector []test

// A test is a name, "#" and an id, or "." and a class. The kinds " " and ">"
// step to an ancestor and to the parent.
type test struct {
	kind  byte // 0 for a name
	value string
}

func (t test) isStep() bool { return t.kind == ' ' || t.kind == '>' }

// parseSelectors returns those of a list that use only names, ids, classes and
// ancestors. Gmail applies little else.
func parseSelectors(tokens []css.Token) []selector {
	var list []selector
	for len(tokens) > 0 {
		end, depth := 0, 0
		for ; end < len(tokens) && (depth > 0 || tokens[end].TokenType != css.CommaToken); end++ {
			switch tokens[end].TokenType {
			case css.FunctionToken:
				depth++
			case css.RightParenthesisToken:
				depth--
			}
		}
		if s, ok := parseSelector(tokens[:end]); ok {
			list = append(list, s)
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return list
}

// classAttribute matches the way that older mail writes ".name".
var classAttribute = regexp.MustCompile(`^\[class[~*]?=[^ ]+\]$`)

func parseSelector(tokens []css.Token) (selector, bool) {
	var s selector
	previous := ""
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		text := unescape(string(t.Data))
		switch {
		case text == "[" && i+4 < len(tokens) && classAttribute.MatchString(source(tokens[i:i+5])):
			s = append(s, test{kind: '.', value: strings.Trim(string(tokens[i+3].Data), `"'`)})
			i += 4
		case t.TokenType == css.IdentToken && previous == ".":
			s = append(s, test{kind: '.', value: text})
		case t.TokenType == css.IdentToken, text == "*":
			s = append(s, test{value: strings.ToLower(text)})
		case t.TokenType == css.HashToken:
			s = append(s, test{kind: '#', value: text[1:]})
		case text == " ", text == ">":
			s = append(s, test{kind: text[0]})
		case text != ".":
			return nil, false
		}
		previous = text
	}
	return s, len(s) > 0 && !s[0].isStep() && !s[len(s)-1].isStep()
}

// specificity ranks selectors: ids count before classes, and those before names.
func (s selector) specificity() int {
	n := 0
	for _, t := range s {
		switch {
		case t.kind == '#':
			n += 1 << 20
		case t.kind == '.':
			n += 1 << 10
		case t.kind == 0 && t.value != "*":
			n++
		}
	}
	return n
}

// matches reports whether s selects e. It counts its work in steps, and gives
// up past maxSteps.
func (s selector) matches(e *element, steps *int) bool {
	for i, t := range slices.Backward(s) {
		*steps += 1 + len(t.value)/stepBytes
		switch {
		case e == nil || *steps > maxSteps:
			return false
		case t.kind == '>':
			e = e.parent
		case t.kind == ' ':
			return s[:i].matchesAbove(e, steps)
		case !t.holds(e):
			return false
		}
	}
	return true
}

func (s selector) matchesAbove(e *element, steps *int) bool {
	for above := e.parent; above != nil && *steps <= maxSteps; above = above.parent {
		if s.matches(above, steps) {
			return true
		}
	}
	return false
}

func (t test) holds(e *element) bool {
	switch t.kind {
	case '#':
		return e.id == t.value
	case '.':
		_, ok := slices.BinarySearch(e.classes, t.value)
		return ok
	}
	return t.value == "*" || e.name == t.value
}
