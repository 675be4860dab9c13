package htmltext

import (
	"slices"
	"strings"
)

// The screens on which a mail may be read.
const (
	desktop = iota
	phone
	screens // how many there are
)

var screenWidths = [screens]float64{desktop: 1000, phone: 375}

// A screenSet says on which screens a rule applies.
type screenSet [screens]bool

// narrowed returns those of the screens that a list of media queries is true of.
func (set screenSet) narrowed(queries string) screenSet {
	list := strings.Split(strings.ToLower(queries), ",")
	for screen, width := range screenWidths {
		set[screen] = set[screen] && slices.ContainsFunc(list, func(query string) bool { return isTrueOf(query, width) })
	}
	return set
}

// isTrueOf reports whether a media query holds on a screen of that width.
func isTrueOf(query string, width float64) bool {
	query, negated := strings.CutPrefix(strings.TrimSpace(query), "not ")
	for condition := range strings.SplitSeq(query, " and") {
		if !isMet(strings.Trim(condition, "() "), width) {
			return negated
		}
	}
	return !negated
}

// isMet is false of print, of dark mode, and of all that it does not know.
func isMet(condition string, width float64) bool {
	feature, value, _ := strings.Cut(strings.ReplaceAll(condition, " ", ""), ":")
	switch strings.TrimPrefix(feature, "only") {
	case "", "all", "screen":
		return true
	case "min-width", "min-device-width":
		return width >= pixels(value, defaultFontSize)
	case "max-width", "max-device-width":
		return width <= pixels(value, defaultFontSize)
	case "prefers-color-scheme":
		return value == "light"
	}
	return false
}
