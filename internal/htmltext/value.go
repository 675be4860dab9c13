package htmltext

import (
	"math"
	"strconv"
	"strings"

	"github.com/mazznoer/csscolorparser"
)

const defaultFontSize = 16 // pixels

// pixelsPer gives units their size. A number alone is pixels, as in an attribute.
var pixelsPer = map[string]float64{
	"": 1, "px": 1, "pt": 4.0 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78,
	"rem": defaultFontSize, "vw": 10, "vh": 10, "vmin": 10, "vmax": 10,
}

// shareOf gives the units that are relative to another size.
var shareOf = map[string]float64{"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}

// pixels returns the size of a length, in which 1em and 100% are whole. For any
// other value it returns NaN, which is neither small nor large.
func pixels(value string, whole float64) float64 {
	if value == "" {
		return math.NaN()
	}
	if inner, ok := strings.CutPrefix(value, "calc("); ok { // Sums are not worked out.
		value = strings.TrimSuffix(inner, ")")
	}
	number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%")
	n, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return math.NaN()
	}
	unit := value[len(number):]
	if size, ok := pixelsPer[unit]; ok {
		return n * size
	}
	if share, ok := shareOf[unit]; ok {
		return n * share * whole
	}
	return math.NaN()
}

// isLength reports whether value is a length that is not negative.
func isLength(value string) bool { return pixels(value, 1) >= 0 }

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
