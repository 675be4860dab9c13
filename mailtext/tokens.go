package mailtext

import (
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// hugeTag is the size in bytes from which a tag may hold enough attributes to
// slow the tokenizer down.
const hugeTag = 2048

// shownTokens yields the tokens of src outside the elements that no reader sees.
func shownTokens(src string) iter.Seq[html.Token] {
	return func(yield func(html.Token) bool) {
		hides := map[string]bool{"script": true, "style": true, "title": true, "xml": true}
		for src != "" {
			var hiding, inside string
			for t, rest := range tokens(src, hides) {
				switch {
				case hiding != "":
					if t.DataAtom == atom.Body || t.Type == html.EndTagToken && t.Data == hiding {
						hiding, inside = "", ""
					}
				case t.Type == html.StartTagToken && hides[t.Data]:
					hiding, inside = t.Data, rest
				case !yield(t):
					return
				}
			}
			// One that never ends would hide the mail, so its inside is read again.
			// That happens once for each tag name, which keeps the time linear.
			delete(hides, hiding)
			src = inside
		}
	}
}

// tokens yields each token of src with the source after it. Only a style or
// script that hides is raw text, or the tags in a <noscript> would come out as text.
func tokens(src string, hides map[string]bool) iter.Seq2[html.Token, string] {
	return func(yield func(html.Token, string) bool) {
		z := html.NewTokenizer(strings.NewReader(src))
		for z.Next() != html.ErrorToken {
			size := len(z.Raw())
			src = src[size:]
			t := z.Token()
			if size >= hugeTag && len(t.Attr) > 0 {
				// A tokenizer's set of attribute names never shrinks, and clearing
				// it for each later tag would take quadratic time. A new one
				// starts from the bare tag, which may be a <style>.
				z = html.NewTokenizer(io.MultiReader(strings.NewReader("<"+t.Data+">"), strings.NewReader(src)))
				z.Next()
			}
			if t.Type != html.StartTagToken || t.DataAtom == atom.Title || !hides[t.Data] {
				z.NextIsNotRawText()
			}
			if !yield(t, src) {
				return
			}
		}
	}
}
