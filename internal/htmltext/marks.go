package htmltext

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// marks is a set of the ways to set text that characters around it stand for.
// Where several apply, they nest in this order.
type marks uint8

const (
	struck marks = 1 << iota
	stressed
	raised // 10<sup>6</sup> is not 106
	lowered
)

var signs = []struct {
	mark          marks
	before, after string
}{
	{mark: struck, before: "~~", after: "~~"},
	{mark: stressed, before: "*", after: "*"},
	{mark: raised, before: "^(", after: ")"},
	{mark: lowered, before: "_(", after: ")"},
}

// marksOf returns the marks that an element sets. Emphasis by CSS does not
// count, since mail programs add it to what they quote.
func marksOf(tag atom.Atom, s *style) marks {
	var m marks
	switch tag {
	case atom.S, atom.Strike, atom.Del:
		m = struck
	case atom.B, atom.Strong, atom.I, atom.Em, atom.U, atom.Mark:
		m = stressed
	case atom.Sup:
		m = raised
	case atom.Sub:
		m = lowered
	case atom.Img:
		return 0
	}
	if strings.Contains(s[textDecoration], "line-through") {
		m |= struck
	}
	switch s[verticalAlign] {
	case "super":
		m |= raised
	case "sub":
		m |= lowered
	}
	return m
}

var ordinarySuperscripts = []string{"st", "nd", "rd", "th", "er", "ème", "®", "™", "©"}

// around returns those of m that text needs in order to read right.
func (m marks) around(text string) marks {
	if m&raised != 0 && slices.Contains(ordinarySuperscripts, strings.TrimSpace(text)) {
		return m &^ raised
	}
	return m
}
