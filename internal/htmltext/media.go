package htmltext

import (
	"regexp"
	"slices"
	"strings"
)

// The screens on which a mail may be read.
const (
	desktop = iota
	phone
	screens // how many there are
)

// features holds what a media query can ask of each screen.
var features = map[string][screens]string{
	"width":                {desktop: "1000px", phone: "375px"},
	"height":               {desktop: "800px", phone: "800px"},
	"pixel-ratio":          {desktop: "1", phone: "3"},
	"orientation":          {desktop: "landscape", phone: "portrait"},
	"prefers-color-scheme": {desktop: "light", phone: "light"},
}

// A screenSet says on which screens a rule applies.
type screenSet [screens]bool

// inside returns those of the screens on which the rules in an at-rule apply.
// A feature test passes unless it is negated or asks for one browser's own feature.
func (set screenSet) inside(atRule, condition string) screenSet {
	isSupported := !strings.Contains(condition, "not") && !strings.Contains(condition, "(-")
	switch {
	case atRule == "@media":
		return set.narrowed(condition)
	case atRule == "@layer", atRule == "@supports" && isSupported:
		return set
	}
	return screenSet{}
}

// narrowed returns those of the screens that a list of media queries is true of.
func (set screenSet) narrowed(queries string) screenSet {
	list := strings.Split(strings.ToLower(queries), ",")
	for screen := range set {
		set[screen] = set[screen] && slices.ContainsFunc(list, func(query string) bool { return isTrueOf(query, screen) })
	}
	return set
}

func isTrueOf(query string, screen int) bool {
	query, negated := strings.CutPrefix(strings.TrimSpace(query), "not ")
	for condition := range strings.SplitSeq(query, " and") {
		if !isMet(strings.ReplaceAll(strings.Trim(condition, "() "), " ", ""), screen) {
			return negated
		}
	}
	return !negated
}

// comparison matches "max-device-width:600px" and "width<=600px".
var comparison = regexp.MustCompile(`^(?:-webkit-)?(min-|max-)?(?:device-)?([a-z-]+)([:<>])=?(.+)$`)

// isMet is false of print, and of all that it does not know.
func isMet(condition string, screen int) bool {
	parts := comparison.FindStringSubmatch(condition)
	if parts == nil {
		medium := strings.TrimPrefix(condition, "only")
		return medium == "" || medium == "all" || medium == "screen"
	}
	bound, have, sign, want := parts[1], features[parts[2]][screen], parts[3], parts[4]
	switch {
	case bound == "min-", sign == ">":
		return pixels(have, defaultFontSize) >= pixels(want, defaultFontSize)
	case bound == "max-", sign == "<":
		return pixels(have, defaultFontSize) <= pixels(want, defaultFontSize)
	}
	return have == want
}
