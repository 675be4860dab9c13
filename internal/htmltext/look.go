package htmltext

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	minOpacity = 0.05
	minSize    = 3    // pixels, below which neither a letter nor a picture can be made out
	offScreen  = -900 // pixels
)

// A style holds the value that won for each property of one element, or "".
type style [properties]string

// A look is what decides whether the inside of an element can be seen on one screen.
type look struct {
	gone       bool // nothing inside can undo this
	invisible  bool
	opacity    float64
	fontSize   float64
	rootFont   float64 // the size of 1rem
	color      color
	background color
	variables  *variable
}

var defaultLook = look{opacity: 1, fontSize: defaultFontSize, rootFont: defaultFontSize, color: black, background: white}

// showsImages is true also of a size or colour that hides only text.
func (l look) showsImages() bool { return !l.gone && !l.invisible && l.opacity >= minOpacity }

func (l look) showsText() bool {
	return l.showsImages() && l.fontSize >= minSize && !looksAlike(over(l.color, l.background), l.background)
}

// takesRoom reports whether text leaves a gap, even if it cannot be seen.
func (l look) takesRoom() bool { return !l.gone && l.fontSize >= minSize }

// onAnyScreen reports whether is holds of e on a desktop or on a phone.
func (e *element) onAnyScreen(is func(look) bool) bool {
	return is(e.looks[desktop]) || is(e.looks[phone])
}

func (e *element) isGone() bool { return e.looks[desktop].gone && e.looks[phone].gone }

// with returns the look of e, which has the style s, inside an element that has the look l.
func (l look) with(e *element, s *style) look {
	l.gone = l.gone || e.isUnrendered() || s.removes(e)
	switch s[visibility] {
	case "hidden", "collapse":
		l.invisible = true
	case "visible", "initial":
		l.invisible = false
	}
	if n := pixels(s[opacity], 1); n < 1 {
		l.opacity *= max(0, n)
	}
	if v := s[fontSize]; !inherits(v) && v != "smaller" && v != "larger" {
		inherited := basisOf(l.fontSize)
		inherited.rootFont = l.rootFont
		l.fontSize = max(0, inherited.measure(v))
		if math.IsNaN(l.fontSize) {
			l.fontSize = defaultFontSize
		}
	}
	if e.atom == atom.Html { // A mail program may ignore this size, so a small one hides nothing.
		l.rootFont = max(l.fontSize, defaultFontSize)
	}
	switch v := s[textColor]; {
	case v == "" && e.atom == atom.A && e.has("href"):
		l.color = linkBlue
	case v == "initial", v == "" && (e.atom == atom.Button || e.atom == atom.Mark):
		l.color = black
	case !inherits(v):
		l.color = parseColor(v, l.color)
	}
	if v := s[backgroundColor]; v != "" && !isKeyword(v) {
		l.background = over(parseColor(v, l.color), l.background)
	}
	if s.mayLieOnPicture() {
		l.background = unknown
	}
	return l
}

func inherits(value string) bool { return value == "" || isKeyword(value) && value != "initial" }

func (s *style) isOutOfFlow() bool { return s[position] == "absolute" || s[position] == "fixed" }

func (s *style) mayLieOnPicture() bool {
	image := s[backgroundImage]
	return image != "" && image != "none" && !isKeyword(image) || s.isOutOfFlow() && s[backgroundColor] == ""
}

// removes reports whether s takes e and all inside it out of sight.
func (s *style) removes(e *element) bool {
	switch {
	case s[display] == "none", s[display] == "" && e.has("hidden"):
		return true
	case e.atom == atom.Img:
		return s.isTiny(width, height, maxWidth, maxHeight)
	case isZeroArea(s[filter]):
		return true
	case s[position] != "" && s[position] != "static" && s.isOffScreen(left, top):
		return true
	case !s.makesBox(e):
		return false
	}
	return s.isClippedAway() || s.isOffScreen(marginLeft, marginTop, textIndent)
}

// makesBox reports whether e keeps to the size that it is given. Inline text
// and the parts of a table grow to fit what they hold.
func (s *style) makesBox(e *element) bool {
	switch d := s[display]; {
	case s.isOutOfFlow():
		return true
	case d == "":
		return e.role == block || e.role == paragraph
	default:
		return d != "inline" && d != "contents" && !strings.Contains(d, "table")
	}
}

var zeroArea = regexp.MustCompile(`^(rect\(([01](px)?[ ,]*){4}|inset\((50|100)%|circle\(0(px|%)?|opacity\(0%?|scale[xy]?\(0(,.*)?)\)$`)

func isZeroArea(shape string) bool { return shape != "" && zeroArea.MatchString(shape) }

func (s *style) isClippedAway() bool {
	if s.isOutOfFlow() && isZeroArea(s[clip]) {
		return true
	}
	if isZeroArea(s[clipPath]) || isZeroArea(s[transform]) {
		return true
	}
	if s[overflow] == "" || s[overflow] == "visible" {
		return false
	}
	isNarrow := s.isTiny(width, maxWidth) && !s.hasRoom(minWidth)
	isFlat := s.isTiny(height, maxHeight) && !s.hasRoom(minHeight) && !s.hasRoom(padding)
	return isNarrow || isFlat
}

// size returns a length of the element's box, in pixels.
func (s *style) size(p property) float64 {
	if (p == height || p == maxHeight) && isFormula(s[p]) && strings.Contains(s[p], "%") {
		return math.NaN() // It depends on the height of what holds it.
	}
	box := basisOf(defaultFontSize)
	box.isBox = true
	return box.measure(s[p])
}

func (s *style) hasRoom(p property) bool { return s.size(p) >= minSize }

func (s *style) isTiny(sizes ...property) bool {
	return slices.ContainsFunc(sizes, func(p property) bool { return s.size(p) < minSize })
}

func (s *style) isOffScreen(offsets ...property) bool {
	return slices.ContainsFunc(offsets, func(p property) bool { return s.size(p) < offScreen })
}
