package printable

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns s without the characters that show nothing: the padding of
// newsletters, soft hyphens and direction marks. Spaces among them become one.
// A joiner inside a word or an emoji stays, and so does a direction override,
// which can disguise text and is for [Text] to spell out.
func Visible(s string) string {
	var b strings.Builder
	for {
		start := strings.IndexFunc(s, isInvisible)
		if start < 0 {
			break
		}
		before := strings.TrimRightFunc(s[:start], isBlank)
		after := strings.TrimLeftFunc(s[start:], isBlank)
		run := s[len(before) : len(s)-len(after)]
		b.WriteString(before)
		switch {
		case joins(before, run):
			b.WriteString(run)
		case strings.ContainsFunc(run, isGap):
			b.WriteByte(' ')
		}
		s = after
	}
	if b.Len() == 0 {
		return s
	}
	return b.String() + s
}

// joins reports whether run is one joiner, after a character that it can shape.
func joins(before, run string) bool {
	isJoiner := run == "\u200c" || run == "\u200d"
	return isJoiner && before != "" && before[len(before)-1] >= utf8.RuneSelf
}

func isBlank(r rune) bool { return isInvisible(r) || isGap(r) }

// isGap reports whether r leaves a gap in a line.
func isGap(r rune) bool { return unicode.Is(unicode.Zs, r) || r == '\u2800' || r == '\u3164' }

func isInvisible(r rune) bool {
	switch r {
	case '\u00ad', '\u034f', '\u180e', '\u200b', '\u200c', '\u200d', '\ufeff', // without width
		'\u2060', '\u2061', '\u2062', '\u2063', '\u2064', // invisible operators
		'\u2800', '\u3164', // blank, though not white space
		'\u061c', '\u200e', '\u200f', '\u202a', '\u202b', '\u202c', '\u2066', '\u2067', '\u2068', '\u2069': // direction
		return true
	}
	return false
}
