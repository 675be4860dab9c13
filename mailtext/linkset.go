package mailtext

import "strings"

// A placedLink is a link's target, and the word that leads up to it.
type placedLink struct{ after, target string }

// A linkReader finds the web links in consecutive pieces of a text.
type linkReader struct{ lastWord string }

func (r *linkReader) read(text string) (links []placedLink) {
	for {
		at, before := anyLink.FindStringIndex(text), text
		if at != nil {
			before = text[:at[0]]
		}
		if w := words(before); len(w) > 0 {
			r.lastWord = w[len(w)-1]
		}
		if at == nil {
			return links
		}
		if link := text[at[0]:at[1]]; strings.HasPrefix(link, "http") {
			links = append(links, placedLink{r.lastWord, trimmedLink(link)})
		}
		text = text[at[1]:]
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
