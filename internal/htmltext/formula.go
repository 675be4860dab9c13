package htmltext

import (
	"math"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
)

// isFormula reports whether value is a length that has to be worked out.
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

// evaluate returns the size in pixels of a formula such as "calc(1em - 2px)".
func (b basis) evaluate(value string) float64 {
	f := formula{basis: b, lexer: css.NewLexer(parse.NewInputString(value))}
	f.take()
	size := f.operand()
	if f.token != "" {
		return math.NaN()
	}
	return size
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

func (f *formula) sum() float64 {
	n := f.product()
	for f.token == "+" || f.token == "-" {
		if f.take() == "+" {
			n += f.product()
		} else {
			n -= f.product()
		}
	}
	return n
}

func (f *formula) product() float64 {
	n := f.operand()
	for f.token == "*" || f.token == "/" {
		if f.take() == "*" {
			n *= f.operand()
		} else {
			n /= f.operand()
		}
	}
	return n
}

// operand reads a length, a number, or a function with its arguments.
func (f *formula) operand() float64 {
	name, isCall := strings.CutSuffix(f.take(), "(")
	if !isCall {
		return f.basis.length(name)
	}
	args := []float64{f.sum()}
	for f.token == "," {
		f.take()
		args = append(args, f.sum())
	}
	if end := f.take(); end != ")" && end != "" { // A browser closes what is left open.
		return math.NaN()
	}
	switch {
	case (name == "" || name == "calc") && len(args) == 1:
		return args[0]
	case name == "min":
		return slices.Min(args)
	case name == "max":
		return slices.Max(args)
	case name == "clamp" && len(args) == 3:
		return max(args[0], min(args[1], args[2]))
	}
	return math.NaN()
}
