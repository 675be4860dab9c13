package mailtext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

func TestALinkThatOnlyThePlainPartHasIsKept(t *testing.T) {
	const words = `<p>Hello,</p><p>Join the call here:</p><p>Thanks</p>`
	for _, html := range []string{words, `<a href="https://x.example"><img alt="Logo"></a>` + words, words + `<a href="https://x.example/u">Unsubscribe</a>`} {
		m := &gmailmcp.Message{PlaintextBody: "Hello,\n\nJoin the call here:\nhttps://meet.example/abc\n\nThanks", HTMLBody: html}
		assert.Contains(t, mailtext.Body(m), "https://meet.example/abc", html)
	}
}

func TestPartsThatDifferOnlyInFormAreReadOnce(t *testing.T) {
	for plain, html := range map[string]string{
		"The hall is at www.hall.example<http://www.hall.example> today.": `The hall is at <a href="http://www.hall.example">www.hall.example</a> today.`,
		"The hall: read more https://t.example/1":                         `The hall: <a href="https://t.example/2">read more</a>`,
		"The hall has 90 m2 of floor.":                                    `The hall has 90 m<sup>2</sup> of floor.`,
		"The hall is large.":                                              `The hall <img alt="smile"> is large.`,
	} {
		m := &gmailmcp.Message{PlaintextBody: "Note\n\n" + plain, HTMLBody: "<p><b>Note</b></p>" + html}
		for _, text := range []string{mailtext.Body(m), mailtext.Thread(&gmailmcp.Thread{Messages: []*gmailmcp.Message{m}}, mailtext.Options{})} {
			assert.Equal(t, 1, strings.Count(text, "The hall"), text)
		}
	}
}
