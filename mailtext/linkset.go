package mailtext

import (
	"strings"

	"gmailmcp.example/gmailmcp/internal/htmltext"
)

// A linkSet tells whether one part of a message has the links of the other.
type linkSet struct {
	after   map[string]bool // the words before its links
	targets map[string]bool
}

func linksOf(text string) linkSet {
	s := linkSet{after: map[string]bool{}, targets: map[string]bool{}}
	for at := range webLinks(text) {
		s.after[wordBefore(text, at.start)] = true
		s.targets[htmltext.Bare(at.of(text))] = true
	}
	for field := range strings.FieldsSeq(text) { // A link may be spelled out, without its scheme.
		if strings.Contains(field, ".") {
			s.targets[htmltext.Bare(strings.Trim(field, `<>()[]*.,;:!?"'`))] = true
		}
	}
	return s
}

// lackAny reports whether a sentence of text has a link for which s has neither
// the target nor a link after the same word. Links that track their reader
// differ between the parts.
func (s linkSet) lackAny(text string, sentence span) bool {
	for at := range webLinks(sentence.of(text)) {
		target := htmltext.Bare(at.of(sentence.of(text)))
		if !s.targets[target] && !s.after[wordBefore(text, sentence.start+at.start)] {
			return true
		}
	}
	return false
}

// wordBefore returns the last word of text before offset, in lower case.
func wordBefore(text string, offset int) string {
	const enoughForAWord = 40
	words := wordsOf(text[max(offset-enoughForAWord, 0):offset])
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
