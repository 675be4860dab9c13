package htmltext

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// isFormula reports whether value has to be worked out.
func isFormula(value string) bool {
	name, _, isCall := strings.Cut(value, "(")
	return isCall && (name == "calc" || name == "min" || name == "max" || name == "clamp")
}

// A formula is one being worked out. Any part that cannot be read makes it NaN.
type formula struct {
	basis basis
	lexer *css.Lexer
	token string // the next one, or "" at the end
}

// A quantity is a length in pixels, or a number alone.
type quantity struct {
	n       float64
	hasUnit bool
}

var anyUnit = regexp.MustCompile(`[0-9][a-z%]`)

// like returns q's size, if it can be added to or compared with other.
func (q quantity) like(other quantity) float64 {
	if q.hasUnit != other.hasUnit {
		return math.NaN()
	}
	return q.n
}

// evaluate returns the size in pixels of a formula such as "calc(1em - 2px)".
func (b basis) evaluate(value string) float64 {
	f := formula{basis: b, lexer: css.NewLexer(parse.NewInputString(value))}
	f.take()
	size := f.operand()
	if f.token != "" {
		return math.NaN()
	}
	return size.n
}

// take returns the next token and moves past it.
func (f *formula) take() string {
	kind, text := f.lexer.Next()
	for kind == css.WhitespaceToken {
		kind, text = f.lexer.Next()
	}
	taken := f.token
	f.token = string(text)
	return taken
}

func (f *formula) sum() quantity {
	q := f.product()
	for f.token == "+" || f.token == "-" {
		if f.take() == "+" {
			q.n += f.product().like(q)
		} else {
			q.n -= f.product().like(q)
		}
	}
	return q
}

func (f *formula) product() quantity {
	q := f.operand()
	for f.token == "*" || f.token == "/" {
		operator := f.take()
		other := f.operand()
		if operator == "*" {
			q.n *= other.n
		} else {
			q.n /= other.n
		}
		q.hasUnit = q.hasUnit || other.hasUnit
	}
	return q
}

// operand reads a length, a number, or a function with its arguments.
func (f *formula) operand() quantity {
	name, isCall := strings.CutSuffix(f.take(), "(")
	if !isCall {
		return quantity{n: f.basis.length(name), hasUnit: anyUnit.MatchString(name)}
	}
	first := f.sum()
	args := []float64{first.n}
	for f.token == "," {
		f.take()
		args = append(args, f.sum().like(first))
	}
	if end := f.take(); end != ")" && end != "" { // A browser closes what is left open.
		return quantity{n: math.NaN()}
	}
	return quantity{n: apply(name, args), hasUnit: first.hasUnit}
}

// apply returns the result of a function. One with no name is a pair of parentheses.
func apply(function string, args []float64) float64 {
	switch {
	case (function == "" || function == "calc") && len(args) == 1:
		return args[0]
	case function == "min":
		return slices.Min(args)
	case function == "max":
		return slices.Max(args)
	case function == "clamp" && len(args) == 3:
		return max(args[0], min(args[1], args[2]))
	}
	return math.NaN()
}
