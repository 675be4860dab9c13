package mailtext

import (
	"iter"
	"regexp"
	"strings"

	"gmailmcp.example/gmailmcp/internal/htmltext"
)

// imageName matches what a plain part has in place of an inline image that has no description.
var imageName = regexp.MustCompile(`\[(cid:[^\s\[\]]+|image: [^\s\[\]]+\.(?i:gif|png|jpe?g|svg|webp))\]`)

// withoutClutter removes what mail programs add as they convert or quote text:
// the ids of images, and after an address, link or phone number, the same again
// in angle brackets.
func withoutClutter(text string) string {
	text = strings.ReplaceAll(text, "\u00a0", " ")
	var b strings.Builder
	done := 0
	for at := range bracketed(text) {
		reach := 2*at.len() + 32 // bytes that the same target can take up, when it is wrapped
		if endsWithTarget(text[max(at.start-reach, 0):at.start], strings.Trim(at.of(text), "<>")) {
			b.WriteString(strings.TrimRight(text[done:at.start], " "))
			done = at.end
		}
	}
	return strings.TrimSpace(imageName.ReplaceAllLiteralString(b.String()+text[done:], ""))
}

// bracketed yields where text has one word in angle brackets.
func bracketed(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; ; {
			start := strings.IndexByte(text[from:], '<')
			if start < 0 {
				return
			}
			start += from
			size := strings.IndexAny(text[start+1:], "<> \n")
			if size < 0 {
				return
			}
			from = start + 1 + size
			if text[from] == '>' && !yield(span{start: start, end: from + 1}) {
				return
			}
		}
	}
}

var dialPunctuation = strings.NewReplacer("%20", "", " ", "", "-", "", ".", "", "(", "", ")", "")

var lineWraps = strings.NewReplacer("\n", "", ">", "", " ", "")

// endsWithTarget reports whether target is the address, link or phone number that text ends with.
func endsWithTarget(text, target string) bool {
	text = strings.TrimRight(text, " \n>]*'\"")
	if number, ok := strings.CutPrefix(target, "tel:"); ok {
		return strings.HasSuffix(dialPunctuation.Replace(text), dialPunctuation.Replace(number))
	}
	if !strings.ContainsAny(target, "@:") {
		return false
	}
	lastWord := strings.TrimLeft(text[strings.LastIndexAny(text, " \t\n<>[")+1:], `(*'"`)
	return htmltext.SameTarget(lastWord, target) || endsWithWrapped(text, target)
}

// endsWithWrapped reports whether text ends with the link, broken over lines.
func endsWithWrapped(text, link string) bool {
	if text == "" || text[len(text)-1] != link[len(link)-1] {
		return false
	}
	start := max(strings.LastIndex(text, " http"), strings.LastIndex(text, "\nhttp"), 0)
	return lineWraps.Replace(text[start:]) == link
}
