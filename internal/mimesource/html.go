package mimesource

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
)

// tokens yields the tags and text of an HTML body. Unlike building a tree, this
// takes linear time however the tags are nested.
func tokens(body string) iter.Seq[html.Token] {
	return func(yield func(html.Token) bool) {
		tokenizer := html.NewTokenizer(strings.NewReader(body))
		for tokenizer.Next() != html.ErrorToken {
			token := tokenizer.Token()
			if token.Type == html.StartTagToken && token.Data == "noscript" {
				tokenizer.NextIsNotRawText() // Mail runs no scripts, so this content is shown.
			}
			if !yield(token) {
				return
			}
		}
	}
}

// attribute returns the value of a tag's attribute, or "" if it has none.
func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}
