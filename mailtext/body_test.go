package mailtext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

func TestBodyPicksAPart(t *testing.T) {
	long := strings.Repeat(venue, 5)
	stub := "View this in a browser: https://example.com/" + strings.Repeat("x", 900)
	for name, c := range map[string]struct {
		m    *gmailmcp.Message
		want string
	}{
		"nil":           {nil, ""},
		"empty":         {&gmailmcp.Message{}, ""},
		"plain":         {&gmailmcp.Message{PlaintextBody: "*Yes*\r\nAnn\r\n", HTMLBody: "<b>Yes</b><br>Ann"}, "*Yes*\nAnn"},
		"long plain":    {&gmailmcp.Message{PlaintextBody: long, HTMLBody: long + long + long}, long},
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
		"spaces":        {"a\n <b>b</b>c&nbsp;<i> d </i>&amp; e", "a bc d & e"},
		"blocks":        {"<h1>a</h1><p>b<br>c</p><div>d</div><div>e</div><div><br></div><div>f</div>", "a\n\nb\nc\n\nd\ne\n\nf"},
		"code":          {"<title>t</title><style>p{}</style><script>a<b</script><!-- c -->text", "text"},
		"empty title":   {"<title/><p>text</p>", "text"},
		"noscript":      {"<noscript><p>text</p></noscript>", "text"},
		"padding":       {"Sale &zwnj;&nbsp;&#847; &zwnj; now", "Sale now"},
		"link":          {`<a href="https://example.com/?a=1&amp;b=2">Pay</a>.`, "Pay <https://example.com/?a=1&b=2>."},
		"link as text":  {`<p>a</p><a href="https://example.com/">example.com</a>`, "a\n\nexample.com"},
		"lying link":    {`<a href="https://k.example">bank.example</a>`, "bank.example <https://k.example>"},
		"open links":    {`<a href="https://a.example">a <a href="https://b.example">b`, "a <https://a.example> b <https://b.example>"},
		"useless links": {`<a href="#top">a</a> <a href="JavaScript:go()">b</a> <a>c</a>`, "a b c"},
		"images":        {`<img src="pixel.gif" alt="">a<img alt="Chart">`, "a [image: Chart]"},
		"lists":         {"<ol start=3><li>a<ul><li>b</ul><li><p>c</ol><ol><li>d</ol><li>e", "3. a\n  - b\n\n4. c\n1. d\n- e"},
		"table":         {"<table><tr><th><th>Q1<th>Q2<tr><td><p>Fee</p><td><td><p>5</p></table>end", "| Q1 | Q2\n\nFee | | 5\n\nend"},
		"nested table":  {"<table><tr><td>a<td><table><tr><td>b<td>c</table></table>", "a\nb | c"},
		"quotes":        {"a<blockquote>b<blockquote>c</blockquote>d</blockquote>e", "a\n> b\n> > c\n> d\ne"},
		"pre":           {"<pre>a  b\n  c</pre>d  e", "a  b\n  c\n\nd e"},
		"stray ends":    {"</blockquote></ul></a></td>a", "a"},
		"huge tag":      {`<style a="` + strings.Repeat("x", 5000) + `">a<b>c</style>text`, "text"},
		"deep":          {strings.Repeat("<div>", 10_000) + "text", "text"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, mailtext.Body(&gmailmcp.Message{HTMLBody: c.html}))
		})
	}
}
