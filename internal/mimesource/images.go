package mimesource

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
)

// imageAttributes names, by tag, the attributes that hold one image's source.
var imageAttributes = map[string][]string{
	"img":   {"src"},
	"image": {"src", "href", "xlink:href"}, // an old name for img, and SVG's element
	"input": {"src"},
	"video": {"poster"},
}

// srcsetCandidate matches a source and its size. A source may hold commas, but does not end in one.
var srcsetCandidate = regexp.MustCompile(`([^\s,](?:\S*[^\s,])?)(?:,|\s[^,]*|$)`)

// ImageSources returns the source of every image that an HTML body shows, in order.
func ImageSources(htmlBody string) []string {
	var sources []string
	inStyleSheet := false
	for token := range tokens(htmlBody) {
		if inStyleSheet && token.Type == html.TextToken {
			sources = append(sources, imagesInCSS(token.Data)...)
		}
		isOpeningTag := token.Type == html.StartTagToken || token.Type == html.SelfClosingTagToken
		if isOpeningTag {
			sources = append(sources, imagesInTag(token)...)
		}
		inStyleSheet = isOpeningTag && token.Data == "style"
	}
	return slices.DeleteFunc(sources, loadsNothing)
}

// loadsNothing reports whether source is empty or points into the document itself.
func loadsNothing(source string) bool { return source == "" || source[0] == '#' }

func imagesInTag(tag html.Token) []string {
	var sources []string
	for _, a := range tag.Attr {
		switch {
		case a.Key == "background", slices.Contains(imageAttributes[tag.Data], a.Key):
			sources = append(sources, strings.TrimSpace(a.Val))
		case a.Key == "srcset":
			for _, candidate := range srcsetCandidate.FindAllStringSubmatch(a.Val, -1) {
				sources = append(sources, candidate[1])
			}
		case a.Key == "style":
			sources = append(sources, imagesInCSS(a.Val)...)
		}
	}
	return sources
}

// imagesInCSS returns each url() but those that load a font or another style sheet.
func imagesInCSS(style string) []string {
	var sources []string
	lexer := css.NewLexer(parse.NewInputString(style))
	skipUntil := css.ErrorToken // the token that ends a rule without images, while in one
	for {
		kind, data := lexer.Next()
		switch {
		case kind == css.ErrorToken:
			return sources
		case kind == skipUntil:
			skipUntil = css.ErrorToken
		case kind == css.AtKeywordToken:
			skipUntil = endOfImagelessRule[strings.ToLower(string(data))]
		case kind == css.URLToken && skipUntil == css.ErrorToken:
			_, argument, _ := strings.Cut(string(data), "(")
			sources = append(sources, strings.Trim(strings.TrimSuffix(argument, ")"), " \t\r\n\"'"))
		}
	}
}

// endOfImagelessRule gives the last token of each at-rule whose url() is not an image.
var endOfImagelessRule = map[string]css.TokenType{
	"@font-face": css.RightBraceToken,
	"@import":    css.SemicolonToken,
	"@namespace": css.SemicolonToken,
}
