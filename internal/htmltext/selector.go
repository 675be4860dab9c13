package htmltext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/css"
)

// A selector is a list of tests, read from the last: "div.note > p" is the name
// p, then a step to the parent, the class note and the name div.
type selector []test

// A test asks something of a node, or steps to another. Its kind is the character
// that begins it in CSS, or 0 for a name.
type test struct {
	kind     byte
	name     string
	operator string     // of an attribute test, such as "^="
	value    string     // what follows the operator, or stands in parentheses
	inner    []selector // of :not and :is
}

func (t *test) isStep() bool { return t.kind == ' ' || t.kind == '>' || t.kind == '+' || t.kind == '~' }

// parseSelectors returns those of a list that it can read, and whether that is all.
func parseSelectors(tokens []css.Token) (list []selector, isComplete bool) {
	isComplete = true
	for len(tokens) > 0 {
		end := indexOutside(tokens, css.CommaToken)
		if s, ok := parseSelector(tokens[:end]); ok {
			list = append(list, s)
		} else {
			isComplete = false
		}
		tokens = tokens[min(end+1, len(tokens)):]
	}
	return list, isComplete
}

// indexOutside returns where tokens first has one of that type outside
// parentheses, or else its length.
func indexOutside(tokens []css.Token, wanted css.TokenType) int {
	depth := 0
	for i, t := range tokens {
		switch {
		case t.TokenType == wanted && depth == 0:
			return i
		case t.TokenType == css.FunctionToken:
			depth++
		case t.TokenType == css.RightParenthesisToken:
			depth--
		}
	}
	return len(tokens)
}

func parseSelector(tokens []css.Token) (selector, bool) {
	const maxTokens = 256 // which bounds the nesting of :not
	if len(tokens) == 0 || len(tokens) > maxTokens {
		return nil, false
	}
	s := make(selector, 0, len(tokens)/2+1)
	for len(tokens) > 0 {
		t, size := parseTest(tokens)
		if size == 0 {
			return nil, false
		}
		s, tokens = append(s, t), tokens[min(size, len(tokens)):]
	}
	return s, !s[0].isStep() && !s[len(s)-1].isStep()
}

// parseTest returns the test that tokens begin with and how many of them it
// takes, which is 0 if it cannot be read.
func parseTest(tokens []css.Token) (test, int) {
	switch text := source(tokens[:1]); {
	case tokens[0].TokenType == css.IdentToken, text == "*":
		return test{name: strings.ToLower(text)}, 1
	case tokens[0].TokenType == css.HashToken:
		return test{kind: '#', name: text[1:]}, 1
	case text == " ", text == ">", text == "+", text == "~":
		return test{kind: text[0]}, 1
	case len(tokens) == 1:
		return test{}, 0
	case text == ".":
		return test{kind: '.', name: source(tokens[1:2])}, 2
	case text == ":":
		return parsePseudoClass(tokens)
	case text == "[":
		end := indexOutside(tokens, css.RightBracketToken)
		t := test{kind: '[', name: strings.ToLower(source(tokens[1:2]))}
		if end > 3 {
			t.operator, t.value = source(tokens[2:3]), strings.Trim(source(tokens[3:4]), `"'`)
		}
		return t, end + 1
	}
	return test{}, 0
}

// parsePseudoClass knows none that depends on the reader, as :hover does, or on
// what comes later, as :last-child does.
func parsePseudoClass(tokens []css.Token) (test, int) {
	name := strings.ToLower(source(tokens[1:2]))
	switch name {
	case "root", "first-child", "link", "checked":
		return test{kind: ':', name: name}, 2
	case "not(", "is(", "nth-child(":
		argument := tokens[2:][:indexOutside(tokens[2:], css.RightParenthesisToken)]
		t := test{kind: ':', name: name, value: strings.TrimSpace(source(argument))}
		_, err := strconv.Atoi(t.value)
		ok := err == nil
		if name != "nth-child(" {
			t.inner, ok = parseSelectors(argument)
		}
		if ok {
			return t, len(argument) + 3
		}
	}
	return test{}, 0
}

// specificity ranks selectors: ids count before classes and the like, and those before names.
func (s selector) specificity() int {
	n := 0
	for _, t := range s {
		switch {
		case t.inner != nil:
			highest := 0
			for _, inner := range t.inner {
				highest = max(highest, inner.specificity())
			}
			n += highest
		case t.kind == '#':
			n += 1 << 20
		case t.kind == 0 && t.name != "*":
			n++
		case t.kind != 0 && !t.isStep():
			n += 1 << 10
		}
	}
	return n
}

// A key is a name, id or class that a node must have.
type key struct {
	kind byte
	name string
}

var anyNode = key{name: "*"}

// key returns what the rules with this selector are filed under.
func (s selector) key() key {
	for _, t := range slices.Backward(s) {
		if t.isStep() {
			break
		}
		if t.kind == 0 || t.kind == '#' || t.kind == '.' {
			return key{kind: t.kind, name: t.name}
		}
		if t.name == "class" && t.operator == "=" && t.value != "" && !strings.Contains(t.value, " ") {
			return key{kind: '.', name: t.value} // as older mail writes a class
		}
	}
	return anyNode
}
