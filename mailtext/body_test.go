package mailtext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

func TestBodyPicksAPart(t *testing.T) {
	stub := "View this in a browser: https://example.com/" + strings.Repeat("x", 900)
	for name, c := range map[string]struct {
		m    *gmailmcp.Message
		want string
	}{
		"nil":           {nil, ""},
		"empty":         {&gmailmcp.Message{}, ""},
		"plain":         {&gmailmcp.Message{PlaintextBody: "*Yes*\r\nAnn\r\n", HTMLBody: "<b>Yes</b><br>Ann"}, "*Yes*\nAnn"},
		"only padding":  {&gmailmcp.Message{PlaintextBody: "\u200c\u00a0\u200c", Snippet: "Yes"}, "[snippet only] Yes"},
		"HTML only":     {&gmailmcp.Message{PlaintextBody: " \n", HTMLBody: "<p>Yes</p>"}, "Yes"},
		"stub":          {&gmailmcp.Message{PlaintextBody: stub, HTMLBody: venue}, venue},
		"wordless HTML": {&gmailmcp.Message{PlaintextBody: "Yes", HTMLBody: "<img src=a.png>"}, "Yes"},
		"snippet":       {&gmailmcp.Message{HTMLBody: "<p></p>", Snippet: "It&#39;s due"}, "[snippet only] It's due"},
		"controls":      {&gmailmcp.Message{PlaintextBody: "a\x1b[2J\u202eb"}, `a\x1b[2J\u202eb`},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, mailtext.Body(c.m)) })
	}
}

func TestBodyRendersHTML(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"spaces":            {"a\n <b>b</b>c&nbsp;<i> d </i>&amp; e", "a bc d & e"},
		"blocks":            {"<h1>a</h1><p>b<br>c</p><div>d</div><div>e</div><div><br></div><div>f</div>", "a\n\nb\nc\n\nd\ne\n\nf"},
		"code":              {"<title>t</title><style>p{}</style><script>a<b</script><!-- c -->text", "text"},
		"empty title":       {"<title/><p>text</p>", "text"},
		"open title":        {"<head><title>t</head><body>text", "text"},
		"open to the end":   {"<title>a<p>b<style>c<p>d<script>e<p>f<xml>g", "a\n\nbc\n\nde\n\nfg"},
		"open after closed": {"<title>t</title>a<title><p>b", "a\n\nb"},
		"Word settings":     {"<xml><o:Settings><o:AllowPNG/><o:PixelsPerInch>96</o:PixelsPerInch></o:Settings></xml>text", "text"},
		"raised":            {"$19<sup>99</sup>, 10<sup>-<i>6</i></sup>5, 1<sup>st</sup><sup></sup>", "$19^(99), 10^(-6)5, 1st"},
		"lowered":           {"101<sub>2</sub>", "101_(2)"},
		"struck":            {"<del><p>a <b>b</b></p><p>c</p></del>d<s> </s><strike>e<sup>2</sup></strike>", "~~a b~~\n\n~~c~~\n\nd ~~e^(2)~~"},
		"struck by CSS":     {`<span style="color:red; Text-Decoration: line-through"><span>9</span>0</span> 5`, "~~90~~ 5"},
		"struck item":       {`<li style="text-decoration:line-through">a<li>b<img style="text-decoration:line-through">c`, "- ~~a~~\n- bc"},
		"raised by CSS":     {`$19<span style="vertical-align:super">99</span>`, "$19^(99)"},
		"noscript":          {"<noscript><p>text</p></noscript>", "text"},
		"padding":           {"Sale &zwnj;&nbsp;&#847; &zwnj; now", "Sale now"},
		"link":              {`<a href="https://example.com/?a=1&amp;b=2">Pay</a>.`, "Pay <https://example.com/?a=1&b=2>."},
		"link as text":      {`<p>a</p><a href="https://example.com/">example.com</a>`, "a\n\nexample.com"},
		"lying link":        {`<a href="https://k.example">bank.example</a>`, "bank.example <https://k.example>"},
		"open links":        {`<a href="https://a.example">a <a href="https://b.example">b`, "a <https://a.example> b <https://b.example>"},
		"useless links":     {`<a href="#top">a</a> <a href="JavaScript:go()">b</a> <a>c</a>`, "a b c"},
		"images":            {`<img src="pixel.gif" alt="">a<img alt="Chart">`, "a [image: Chart]"},
		"lists":             {"<ol start=3><li>a<ul><li>b</ul><li><p>c</ol><ol><li>d</ol><li>e", "3. a\n  - b\n\n4. c\n1. d\n- e"},
		"table":             {"<table><tr><th><th>Q1<th>Q2<tr><td><p>Fee</p><td><td><p>5</p></table>end", "| Q1 | Q2\n\nFee | | 5\n\nend"},
		"nested table":      {"<table><tr><td>a<td><table><tr><td>b<td>c</table></table>", "a\nb | c"},
		"quotes":            {"a<blockquote>b<blockquote>c</blockquote>d</blockquote>e", "a\n> b\n> > c\n> d\ne"},
		"pre":               {"<pre>a  b\n  c</pre>d  e", "a  b\n  c\n\nd e"},
		"stray ends":        {"</blockquote></ul></a></td>a", "a"},
		"huge tag":          {`<style a="` + strings.Repeat("x", 5000) + `">a<b>c</style>text`, "text"},
		"deep":              {strings.Repeat("<div>", 10_000) + "text", "text"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, mailtext.Body(&gmailmcp.Message{HTMLBody: c.html}))
		})
	}
}

func TestBrokenBytesDoNotJoinAcrossATag(t *testing.T) {
	assert.Equal(t, "\ufffd\ufffd", mailtext.Body(&gmailmcp.Message{HTMLBody: "\xe6<b>\xaf\x8f"}))
}
