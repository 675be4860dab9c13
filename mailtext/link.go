package mailtext

import (
	"regexp"
	"strings"
)

var bracketedLink = regexp.MustCompile(`<(?:https?://|mailto:)[^\s<>]+>|\((?:https?://|mailto:)[^\s()]+\)`)

// plainLinks evens out the ways to write a link: "text <url>", "text<url>" and
// "[text](url)". A target that only repeats its text, as Outlook adds to each
// address that it quotes, goes.
func plainLinks(line string) string {
	if !strings.Contains(line, "://") && !strings.Contains(line, "mailto:") {
		return line
	}
	var b strings.Builder
	done := 0
	for _, at := range bracketedLink.FindAllStringIndex(line, -1) {
		before, target := line[done:at[0]], line[at[0]+1:at[1]-1]
		b.WriteString(before)
		text := strings.TrimRight(before, " ]")
		if !sameTarget(text[strings.LastIndexAny(text, " <[(")+1:], target) {
			b.WriteString(" " + target + " ")
		}
		done = at[1]
	}
	return b.String() + line[done:]
}

// sameTarget reports whether the text of a link spells out its target.
func sameTarget(text, target string) bool {
	return bareLink(text) == bareLink(target)
}

func bareLink(link string) string {
	for _, scheme := range []string{"https://", "http://", "mailto:"} {
		link = strings.TrimPrefix(link, scheme)
	}
	return strings.TrimSuffix(link, "/")
}
