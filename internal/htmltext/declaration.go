package htmltext

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html/atom"
)

// A property is a CSS property that bears on the text.
type property uint8

const (
	display property = iota
	visibility
	opacity
	fontSize
	textColor
	backgroundColor
	backgroundImage
	width
	height
	maxWidth
	maxHeight
	minWidth
	minHeight
	padding
	overflow
	position
	left
	top
	marginLeft
	marginTop
	textIndent
	clip
	clipPath
	transform
	filter
	textDecoration
	verticalAlign
	properties // how many there are
)

var propertyNamed = map[string]property{
	"display": display, "visibility": visibility, "opacity": opacity,
	"font": fontSize, "font-size": fontSize, "color": textColor, "-webkit-text-fill-color": textColor,
	"background": backgroundColor, "background-color": backgroundColor, "background-image": backgroundImage,
	"width": width, "height": height, "max-width": maxWidth, "max-height": maxHeight,
	"min-width": minWidth, "min-height": minHeight,
	"padding": padding, "padding-top": padding, "padding-bottom": padding,
	"overflow": overflow, "overflow-x": overflow, "overflow-y": overflow,
	"position": position, "left": left, "top": top, "margin-left": marginLeft, "margin-top": marginTop,
	"text-indent": textIndent, "clip": clip, "clip-path": clipPath, "transform": transform, "filter": filter,
	"text-decoration": textDecoration, "text-decoration-line": textDecoration, "vertical-align": verticalAlign,
}

// maxValue is how many bytes of a value are read. A longer one holds an image.
const maxValue = 256

// A declaration gives a property a value, in lower case.
type declaration struct {
	property  property
	value     string
	important bool
	// name is set in place of property for a variable, and for a value that uses one.
	name string
}

func (d *declaration) isVariable() bool { return strings.HasPrefix(d.name, "--") }

// hintedProperty returns the property that an attribute of tag stands for.
func hintedProperty(tag atom.Atom, attribute string) (property, bool) {
	hasBackground := tag == atom.Body || roleOf(tag) >= table
	switch attribute {
	case "bgcolor":
		return backgroundColor, hasBackground
	case "background":
		return backgroundImage, hasBackground
	case "color":
		return textColor, tag == atom.Font
	case "text":
		return textColor, tag == atom.Body
	case "size":
		return fontSize, tag == atom.Font
	case "width":
		return width, tag == atom.Img
	case "height":
		return height, tag == atom.Img
	}
	return 0, false
}

// appendHints adds what attributes such as bgcolor say.
func appendHints(list []declaration, t *token) []declaration {
	for _, a := range t.attributes {
		switch p, ok := hintedProperty(t.atom, a.Key); {
		case ok && p == fontSize: // Even the least <font size> can be read.
			list = append(list, declaration{property: p, value: "medium"})
		case ok:
			list = append(list, declaration{property: p, value: normalized(a.Val)})
		}
	}
	return list
}

// parseInline returns the declarations of a style attribute.
func parseInline(style string) []declaration {
	var list []declaration
	p := css.NewParser(parse.NewInputString(style), true)
	for {
		switch kind, _, name := p.Next(); {
		case kind == css.ErrorGrammar && !p.HasParseError():
			return list
		case kind == css.DeclarationGrammar, kind == css.CustomPropertyGrammar:
			list = appendDeclaration(list, name, p.Values())
		}
	}
}

// appendDeclaration adds a declaration as the parser gives it, if it bears on the text.
func appendDeclaration(list []declaration, rawName []byte, tokens []css.Token) []declaration {
	_, isKnown := propertyNamed[string(rawName)]
	isEscaped := bytes.IndexByte(rawName, '\\') >= 0
	if !isKnown && !isEscaped && !bytes.HasPrefix(rawName, []byte("--")) {
		return list
	}
	d := declaration{name: strings.ToLower(unescape(string(rawName)))}
	value, important := strings.CutSuffix(strings.ToLower(source(tokens)), "!important")
	d.value, d.important = normalized(value), important
	if d.isVariable() || strings.Contains(d.value, "var(") {
		return append(list, d)
	}
	return appendProperties(list, d.name, d.value, d.important)
}

func normalized(value string) string {
	value = strings.TrimSpace(value)
	return strings.ToLower(value[:min(len(value), maxValue)])
}

// appendProperties adds what a name and a value without variables say, unless a browser would ignore them.
func appendProperties(list []declaration, name, value string, important bool) []declaration {
	p, ok := propertyNamed[name]
	if !ok {
		return list
	}
	switch name {
	case "font":
		value = findPart(value, isFontSize)
	case "background":
		var image string
		value, image = splitBackground(value)
		list = append(list, declaration{property: backgroundImage, value: image, important: important})
	}
	if !isValid(p, value) {
		return list
	}
	return append(list, declaration{property: p, value: value, important: important})
}

// splitBackground returns the colour and the image of a "background". It takes a
// function that it cannot read for an image, on which any text can be seen.
func splitBackground(value string) (color, image string) {
	if isColor(value) {
		return value, "none"
	}
	color = findPart(value, isColor)
	if strings.Contains(strings.Replace(value, color, "", 1), "(") {
		return cmp.Or(color, "transparent"), value
	}
	return cmp.Or(color, "transparent"), "none"
}

// findPart returns the first part of a shorthand that is wanted. A function is one
// part, and what follows a slash, such as the height of a line, is none.
func findPart(value string, wanted func(string) bool) string {
	start, depth, afterSlash := 0, 0, false
	for i, c := range value + " " {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && strings.ContainsRune("/ \t\n", c):
			if !afterSlash && wanted(value[start:i]) {
				return value[start:i]
			}
			start, afterSlash = i+1, c == '/'
		}
	}
	return ""
}

var displays = []string{
	"none", "inline", "block", "inline-block", "flex", "inline-flex", "grid", "inline-grid", "flow-root", "list-item", "contents",
	"table", "inline-table", "table-row", "table-cell", "table-row-group", "table-header-group", "table-footer-group", "table-caption",
}

// isValid is strict where a value that a browser ignores could undo one that hides.
func isValid(p property, value string) bool {
	if isKeyword(value) {
		return true
	}
	if p != opacity && isFormula(value) && !anyUnit.MatchString(value) { // It gives a number, not a length.
		return false
	}
	switch p {
	case display:
		return slices.Contains(displays, value)
	case visibility:
		return value == "visible" || value == "hidden" || value == "collapse"
	case opacity:
		return isLength(strings.TrimPrefix(value, "-")) // A negative one counts as zero.
	case fontSize:
		return isLength(value) || isFontSize(value)
	case textColor, backgroundColor:
		return isColor(value)
	}
	return value != ""
}

// isKeyword reports whether value is one that every property takes.
func isKeyword(value string) bool {
	return value == "inherit" || value == "initial" || value == "unset" || value == "revert"
}

// isFontSize tells a size from the other parts of "font", such as a weight of 700.
func isFontSize(value string) bool {
	if isLength(value) {
		return value == "0" || strings.Trim(value, "0123456789") != ""
	}
	return value == "medium" || strings.Contains(value, "small") || strings.Contains(value, "large")
}

func source(tokens []css.Token) string {
	text := make([]byte, 0, maxValue)
	for _, t := range tokens {
		text = append(text, t.Data...)
	}
	return unescape(string(text))
}

var escape = regexp.MustCompile(`\\[[:xdigit:]]{1,6}\s?|\\.`)

// unescape reads "n\6f ne" as "none", which the parser leaves to its caller.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	return escape.ReplaceAllStringFunc(s, func(e string) string {
		code, err := strconv.ParseInt(strings.TrimSpace(e[1:]), 16, 32)
		if err != nil {
			return e[1:]
		}
		return string(rune(code))
	})
}
