package mailtext

import (
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"strings"

	"gmailmcp.example/gmailmcp"
)

// maxLink is the size in bytes of the longest link that a transcript shows whole.
const maxLink = 100

// Links returns the links that [Thread] shortens: "<shop.example 3>" stands for
// Links(t)[2]. The numbers do not depend on [Options], and stay the same when a
// new message joins the thread.
func Links(t *gmailmcp.Thread) []string {
	if t == nil {
		return nil
	}
	var table linkTable
	for _, m := range messagesOf(t) {
		table.add(readContent(m, true))
	}
	return table.links
}

// A linkTable numbers the long links of a thread.
type linkTable struct {
	links []string
	short map[string]string // what stands for each
}

func (t *linkTable) add(c content) {
	if t.short == nil {
		t.short = map[string]string{}
	}
	for _, text := range []string{c.text, c.plainOnly} {
		for at := range webLinks(text) {
			link := at.of(text)
			if len(link) <= maxLink || t.short[link] != "" {
				continue
			}
			if host := hostOf(link); host != "" {
				t.links = append(t.links, link)
				t.short[link] = fmt.Sprintf("<%s %d>", host, len(t.links))
			}
		}
	}
}

var shortLink = regexp.MustCompile(`<([^\s<>]+\.[^\s<>]+[\s\pZ][\s\pZ>]*\d+)>`)

// shorten replaces the links of t in text. What a sender typed to look like a
// short link loses its angle brackets, or it could put any host on a number.
func (t *linkTable) shorten(text string) string {
	if len(t.links) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for at := range webLinks(text) {
		short := t.short[at.of(text)]
		if short == "" {
			continue
		}
		if strings.HasSuffix(text[:at.start], "<") && strings.HasPrefix(text[at.end:], ">") {
			at = span{start: at.start - 1, end: at.end + 1}
		}
		b.WriteString(shortLink.ReplaceAllString(text[done:at.start], "($1)"))
		b.WriteString(short)
		done = at.end
	}
	return b.String() + shortLink.ReplaceAllString(text[done:], "($1)")
}

// hostOf returns the host that link leads to, or "" if a browser might read the
// link otherwise.
func hostOf(link string) string {
	_, rest, _ := strings.Cut(link, "://")
	end := strings.IndexAny(rest, `/\?#`)
	if end < 0 { // The host may go on in characters that ended the link.
		return ""
	}
	u, err := url.Parse("//" + rest[:end])
	if err != nil || strings.ContainsFunc(u.Host, endsLink) {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// webLinks yields where text has an http or https link.
func webLinks(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; ; {
			colon := strings.Index(text[from:], "://")
			if colon < 0 {
				return
			}
			colon += from
			start := colon - len(webScheme(text[from:colon]))
			from = linkEnd(text, start, colon)
			if start < colon && !yield(span{start: start, end: from}) {
				return
			}
		}
	}
}

// webScheme returns "http" or "https" if text ends with it, in any case.
func webScheme(text string) string {
	for _, scheme := range []string{"https", "http"} {
		if strings.EqualFold(text[max(len(text)-len(scheme), 0):], scheme) {
			return scheme
		}
	}
	return ""
}

// linkEnd returns where the link that begins at start ends. Between angle
// brackets it is all that they hold. Elsewhere, the punctuation after it belongs to the sentence.
func linkEnd(text string, start, colon int) int {
	link := text[colon:]
	if strings.HasSuffix(text[:start], "<") {
		if end := strings.IndexFunc(link, endsAnyLink); end >= 0 && link[end] == '>' {
			return colon + end
		}
	}
	if end := strings.IndexFunc(link, endsLink); end >= 0 {
		link = link[:end]
	}
	punctuation := `.,;:!?'*~]`
	if !strings.Contains(link, "(") {
		punctuation += ")"
	}
	return colon + len(strings.TrimRight(link, punctuation))
}

// endsLink is true of all but ASCII, as no space need follow a link in Chinese.
func endsLink(r rune) bool { return r > '~' || endsAnyLink(r) }

func endsAnyLink(r rune) bool { return r <= ' ' || r == '<' || r == '>' || r == '"' }

// replaceLinks returns text with each web link put through replace.
func replaceLinks(text string, replace func(link string) string) string {
	var b strings.Builder
	done := 0
	for at := range webLinks(text) {
		link := at.of(text)
		if other := replace(link); other != link {
			b.WriteString(text[done:at.start])
			b.WriteString(other)
			done = at.end
		}
	}
	if done == 0 {
		return text
	}
	return b.String() + text[done:]
}
