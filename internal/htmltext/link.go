package htmltext

import "strings"

// A link is an <a> that leads out of the mail.
type link struct {
	target string
	marks  marks
}

// inTarget removes what a browser removes from a target, and encodes what would
// end it in text.
var inTarget = strings.NewReplacer("\t", "", "\n", "", "\r", "", " ", "%20", "<", "%3C", ">", "%3E", `"`, "%22")

func newLink(e *element) *link {
	target := inTarget.Replace(strings.TrimSpace(e.attr("href")))
	scheme, _, _ := strings.Cut(target, ":")
	if target == "" || target[0] == '#' || strings.EqualFold(scheme, "javascript") || strings.EqualFold(scheme, "data") {
		return nil
	}
	return &link{target: target, marks: e.marks}
}

func (l *link) leadsAlike(other *link) bool {
	return l == other || l != nil && other != nil && l.target == other.target
}

// follow notes that the next text belongs to l, which may be nil. Neighbours
// with one target, such as a picture and its title, count as one link.
func (r *renderer) follow(l *link) {
	if l.leadsAlike(r.link) {
		return
	}
	if r.link != nil {
		r.writeTarget()
	}
	r.link, r.linkStart = l, r.out.Len()
}

// writeTarget writes where the current link leads, unless its text has said so.
func (r *renderer) writeTarget() {
	text := strings.TrimLeft(r.out.String()[r.linkStart:], " \n>|-*~)")
	if SameTarget(text, r.link.target) {
		return
	}
	if text == "" { // Set after the last words, it would seem to be their link.
		r.insert("<" + r.link.target + ">")
		return
	}
	r.keepMarks(r.link.marks)
	r.out.WriteString(" <" + r.link.target + ">")
}

// SameTarget reports whether the text of a link spells out its target.
func SameTarget(text, target string) bool { return Bare(text) == Bare(target) }

// Bare returns link as people write it, without its scheme or a last slash.
func Bare(link string) string {
	for _, scheme := range []string{"https://", "http://", "mailto:"} {
		link = strings.TrimPrefix(link, scheme)
	}
	return strings.TrimSuffix(link, "/")
}
