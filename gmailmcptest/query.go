package gmailmcptest

import (
	"regexp"
	"slices"
	"strings"
)

type matcher func(*message) bool

func allOf(terms ...matcher) matcher {
	return func(m *message) bool { return !slices.ContainsFunc(terms, func(t matcher) bool { return !t(m) }) }
}

func anyOf(terms ...matcher) matcher {
	return func(m *message) bool { return slices.ContainsFunc(terms, func(t matcher) bool { return t(m) }) }
}

func not(term matcher) matcher { return func(m *message) bool { return !term(m) } }

const (
	maxQueryBytes = 16 << 10
	maxQueryDepth = 50
)

// queryToken matches a phrase, a bracket or minus, an operator, or a word.
var queryToken = regexp.MustCompile(`"[^"]*"?|[(){}]|-|[A-Za-z]\w*:|[^\s"(){}]+`)

// compile turns a search into a test of one message, outside spam and trash.
func (b *mailbox) compile(query string, includeTrash bool) (matcher, error) {
	if len(query) > maxQueryBytes {
		return nil, invalid("query: gmailmcptest takes at most %d bytes", maxQueryBytes)
	}
	p := &parser{box: b, query: query, tokens: queryToken.FindAllStringIndex(query, -1), includeTrash: includeTrash}
	matches := allOf(p.terms("", "")...)
	if p.err != nil {
		return nil, p.err
	}
	return func(m *message) bool { return m.listed(p.includeTrash) && matches(m) }, nil
}

// A parser keeps its first error and then runs out of tokens.
type parser struct {
	box          *mailbox
	query        string
	tokens       [][]int
	depth        int
	includeTrash bool
	err          error
}

func (p *parser) fail(format string, args ...any) matcher {
	if p.err == nil {
		p.err = invalid("query: gmailmcptest "+format, args...)
	}
	p.tokens = nil
	return nil
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.query[p.tokens[0][0]:p.tokens[0][1]]
}

// take returns the next token, and whether another follows with no space between.
func (p *parser) take() (token string, joined bool) {
	if token = p.peek(); token != "" {
		joined = len(p.tokens) > 1 && p.tokens[0][1] == p.tokens[1][0]
		p.tokens = p.tokens[1:]
	}
	return token, joined
}

// terms parses up to a closing bracket. Bare words get the operator, as in from:(a b).
func (p *parser) terms(operator, closing string) []matcher {
	var terms []matcher
	for p.peek() != closing && p.err == nil {
		if p.peek() == "AND" {
			p.take()
			continue
		}
		alternatives := []matcher{p.term(operator)}
		for p.peek() == "OR" { // It binds tighter than the space.
			p.take()
			alternatives = append(alternatives, p.term(operator))
		}
		terms = append(terms, anyOf(alternatives...))
	}
	p.take()
	return terms
}

func (p *parser) term(operator string) matcher {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxQueryDepth {
		return p.fail("nests at most %d deep", maxQueryDepth)
	}
	switch token, joined := p.take(); {
	case token == "", token == ")", token == "}", token == "OR":
		return p.fail("found a bracket or OR that lacks its other half")
	case token == "AROUND", token == "|":
		return p.fail("lacks the operator %s", token)
	case token == "(":
		return allOf(p.terms(operator, ")")...)
	case token == "{":
		return anyOf(p.terms(operator, "}")...)
	case token == "-" && joined:
		return not(p.term(operator))
	case token[0] == '"':
		return p.operator(operator, strings.Trim(token, `"`))
	case strings.HasSuffix(token, ":") && joined:
		return p.term(strings.ToLower(strings.TrimSuffix(token, ":")))
	case slices.Contains([]string{"from:", "to:", "subject:", "label:", "is:", "in:", "has:", "after:", "before:"}, token):
		return p.fail("found %s with no value after it", token)
	default:
		return p.operator(operator, token)
	}
}
