package mailtext

import (
	"regexp"
	"strings"
)

// A placedLink is a link's target, and the word that leads up to it.
type placedLink struct{ after, target string }

// A linkReader finds the web links in consecutive pieces of a text.
type linkReader struct{ lastWord string }

// webLink has a literal start, which makes it quick to search for.
var webLink = regexp.MustCompile(`https?://` + linkTail)

func (r *linkReader) read(text string) (links []placedLink) {
	done := 0
	for _, at := range webLink.FindAllStringIndex(text, -1) {
		r.pass(text[done:at[0]])
		links, done = append(links, placedLink{r.lastWord, trimmedLink(text[at[0]:at[1]])}), at[1]
	}
	r.pass(text[done:])
	return links
}

func (r *linkReader) pass(text string) {
	const enoughForAWord = 40
	if w := words(text[max(0, len(text)-enoughForAWord):]); len(w) > 0 {
		r.lastWord = w[len(w)-1]
	}
}

func trimmedLink(s string) string { return bareLink(strings.Trim(s, `<>()[]*.,;:!?"'`)) }

// A linkSet tells whether one part of a message has a link of the other.
type linkSet struct{ after, targets map[string]bool }

func linksOf(text string) linkSet {
	s := linkSet{map[string]bool{}, map[string]bool{}}
	for _, l := range new(linkReader).read(text) {
		s.after[l.after], s.targets[l.target] = true, true
	}
	for field := range strings.FieldsSeq(text) { // A link may be spelled out, without its scheme.
		if strings.Contains(field, ".") {
			s.targets[trimmedLink(field)] = true
		}
	}
	return s
}

// lack reports whether s has neither the target of l nor a link in its place.
// Links that track their reader differ between the parts.
func (s linkSet) lack(l placedLink) bool { return !s.targets[l.target] && !s.after[l.after] }
