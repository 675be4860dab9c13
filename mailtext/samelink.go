package mailtext

import (
	"net/url"
	"regexp"
	"strings"
)

var bracketedLink = regexp.MustCompile(`<(?:https?://|mailto:|tel:)[^\s<>]+>|\((?:https?://|mailto:)[^\s()]+\)`)

// safeLink matches what Outlook turns a link into.
var safeLink = regexp.MustCompile(`https://\w+\.safelinks\.protection\.outlook\.com/\?url=[\w%.~+-]+(?:&\w+=[\w%.~+=-]*[\w=])*`)

// plainLinks evens out the ways to write a link: "text <url>", "text<url>" and
// "[text](url)". A target that only repeats its text, as Outlook adds to each
// address and phone number that it quotes, goes.
func plainLinks(line string) string {
	if !strings.Contains(line, "://") && !strings.Contains(line, "mailto:") && !strings.Contains(line, "<tel:") {
		return line
	}
	line = safeLink.ReplaceAllStringFunc(line, unwrap)
	var b strings.Builder
	done := 0
	for _, at := range bracketedLink.FindAllStringIndex(line, -1) {
		before, target := line[done:at[0]], line[at[0]+1:at[1]-1]
		b.WriteString(before)
		text := strings.TrimRight(before, " ]*")
		if !sameTarget(text[strings.LastIndexAny(text, " <[(*")+1:], target) && !dials(text, target) {
			b.WriteString(" " + target + " ")
		}
		done = at[1]
	}
	return b.String() + line[done:]
}

// unwrap returns where a safeLink leads.
func unwrap(link string) string {
	_, query, _ := strings.Cut(link, "?")
	values, err := url.ParseQuery(query)
	if err != nil {
		return link
	}
	return values.Get("url")
}

var dialPunctuation = strings.NewReplacer("%20", "", " ", "", "\u00a0", "", "-", "", ".", "", "(", "", ")", "")

// dials reports whether target is a link to the phone number that ends text.
func dials(text, target string) bool {
	number, ok := strings.CutPrefix(target, "tel:")
	return ok && strings.HasSuffix(dialPunctuation.Replace(text), dialPunctuation.Replace(number))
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
