package gmailmcptest

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// htmlTokens yields each token with the text that it was read from.
func htmlTokens(markup string) iter.Seq2[html.Token, string] {
	return func(yield func(html.Token, string) bool) {
		tokenizer := html.NewTokenizer(strings.NewReader(markup))
		for tokenizer.Next() != html.ErrorToken {
			raw := string(tokenizer.Raw())
			if !yield(tokenizer.Token(), raw) {
				return
			}
		}
	}
}

// htmlToText keeps the words of a page and none of its layout.
func htmlToText(markup string) string {
	if markup == "" {
		return ""
	}
	var words []string
	inCode := false
	for token := range htmlTokens(markup) {
		if token.Type == html.TextToken && !inCode {
			words = append(words, strings.Fields(token.Data)...)
		}
		inCode = token.Type == html.StartTagToken && (token.Data == "style" || token.Data == "script")
	}
	return strings.Join(words, " ")
}

func textToHTML(text string) string {
	return strings.ReplaceAll(html.EscapeString(text), "\n", "<br>")
}

// stripImages removes each image that is not cid:attN for an inline file N.
func stripImages(markup string, files []file) string {
	inline := map[string]bool{}
	for i, f := range files {
		inline[fmt.Sprint("cid:att", i)] = f.Inline
	}
	showsInlineFile := func(a html.Attribute) bool { return a.Key == "src" && inline[a.Val] }

	var kept strings.Builder
	for token, raw := range htmlTokens(markup) {
		isImage := token.Type != html.TextToken && token.Data == "img"
		if !isImage || slices.ContainsFunc(token.Attr, showsInlineFile) {
			kept.WriteString(raw)
		}
	}
	return kept.String()
}

var driveLink = regexp.MustCompile(`https://(drive|docs)\.google\.com/`)

// hasDriveFile reports whether the body links to Drive outside its quoted
// history. Such a link is all that the endpoint shows of a Drive file, and a
// draft keeps the file for as long as it keeps the link.
func hasDriveFile(m *message) bool {
	for line := range strings.Lines(m.PlaintextBody) {
		if !strings.HasPrefix(line, ">") && driveLink.MatchString(line) {
			return true
		}
	}
	quoteDepth := 0
	for token, raw := range htmlTokens(m.HTMLBody) {
		switch {
		case token.Type == html.StartTagToken && token.Data == "blockquote":
			quoteDepth++
		case token.Type == html.EndTagToken && token.Data == "blockquote":
			quoteDepth--
		case quoteDepth <= 0 && driveLink.MatchString(raw):
			return true
		}
	}
	return false
}
