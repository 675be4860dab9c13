package htmltext

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/mazznoer/csscolorparser"
)

const defaultFontSize = 16 // pixels

const usualScreen = 1000 // pixels wide

// pixelsPer gives units their size. A number alone is pixels, as in an attribute.
var pixelsPer = map[string]float64{"": 1, "px": 1, "pt": 4.0 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78}

// shareOf gives the units that are relative to the font's size.
var shareOf = map[string]float64{"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}

// screenUnit matches those that are a hundredth of the screen or a container, such as vw and dvh.
var screenUnit = regexp.MustCompile(`^([sld]?v|cq)([whib]|min|max)$`)

// A basis is what relative units refer to, in pixels.
type basis struct {
	font, rootFont, screen float64
	// isBox means that 100% is the width of the mail, and not the font's size.
	isBox bool
}

// basisOf returns the usual basis for text of that size.
func basisOf(font float64) basis {
	return basis{font: font, rootFont: defaultFontSize, screen: usualScreen}
}

// pixels returns the size of a length in which 1em and 100% are whole.
func pixels(value string, whole float64) float64 { return basisOf(whole).measure(value) }

// measure returns the size of a length or a formula. For any other value it
// returns NaN, which is neither small nor large.
func (b basis) measure(value string) float64 {
	if !isFormula(value) {
		return b.length(value)
	}
	// A difference magnifies a wrong guess, so this takes the largest of several. Mail
	// uses formulas to show a part on one kind of screen, and a font, such as a
	// heading's, may not have the size that its style says.
	return max(b.scaled(1.0/3).evaluate(value), b.evaluate(value), b.scaled(3).evaluate(value))
}

func (b basis) scaled(by float64) basis {
	return basis{font: b.font * by, rootFont: b.rootFont * by, screen: b.screen * by, isBox: b.isBox}
}

func (b basis) length(value string) float64 {
	const mailWidth = 0.6 // of the screen's
	if value == "" {
		return math.NaN()
	}
	number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%")
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.NaN()
	}
	switch unit := value[len(number):]; {
	case pixelsPer[unit] != 0:
		return n * pixelsPer[unit]
	case unit == "%" && b.isBox:
		return n / 100 * mailWidth * b.screen
	case shareOf[unit] != 0:
		return n * shareOf[unit] * b.font
	case unit == "rem":
		return n * b.rootFont
	case screenUnit.MatchString(unit):
		return n / 100 * b.screen
	}
	return math.NaN()
}

// isLength reports whether value is a length that is not negative. Any formula
// passes, since a browser can read more of them than evaluate can.
func isLength(value string) bool { return isFormula(value) || pixels(value, 1) >= 0 }

type color = csscolorparser.Color

var (
	black    = color{A: 1}
	white    = color{R: 1, G: 1, B: 1, A: 1}
	linkBlue = color{B: 0.93, A: 1}
	// unknown stands for a picture, or a value that cannot be read. It is like no colour.
	unknown = color{R: math.NaN(), G: math.NaN(), B: math.NaN(), A: 1}
)

// parseColor returns the colour that value names, or unknown.
func parseColor(value string, current color) color {
	switch value {
	case "currentcolor":
		return current
	case "windowtext": // Outlook's black
		return black
	}
	c, err := csscolorparser.Parse(value)
	if err != nil {
		return unknown
	}
	return c
}

func isColor(value string) bool { return !math.IsNaN(parseColor(value, black).R) }

// over returns the colour that c gives when it is painted on ground.
func over(c, ground color) color {
	if c.A == 1 {
		return c
	}
	mix := func(a, b float64) float64 { return a*c.A + b*(1-c.A) }
	return color{R: mix(c.R, ground.R), G: mix(c.G, ground.G), B: mix(c.B, ground.B), A: 1}
}

// looksAlike reports whether the eye cannot tell a from b.
func looksAlike(a, b color) bool {
	const faint = 0.04 // #f5f5f5 on white
	return max(math.Abs(a.R-b.R), math.Abs(a.G-b.G), math.Abs(a.B-b.B)) < faint
}
