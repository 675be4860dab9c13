package mailtext_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/mailtext"
)

func FuzzBody(f *testing.F) {
	f.Add(outlook("Yes.", gmail("No.", compose(offer))).html)
	f.Add(`<style>a</style><ol start=2><li><a href="https://a.example"><img alt=a></a></ol><table><tr><td><td><pre>a` + "\n</pre><s>b")
	f.Add("<title>a<xml>b</xml><sup>c<sub>d</sup><p style=text-decoration:line-through>e")
	f.Fuzz(func(t *testing.T, html string) {
		got := mailtext.Body(&gmailmcp.Message{HTMLBody: html})
		require.True(t, utf8.ValidString(got))
		require.LessOrEqual(t, len(got), 32*len(html))
		require.Equal(t, got, mailtext.Body(&gmailmcp.Message{PlaintextBody: got}))
	})
}

func FuzzThread(f *testing.F) {
	f.Add(offer, gmail("Yes.", compose(offer)).plain, uint16(300))
	f.Add(offer, quoted(terms)+"\nNo.\n"+quoted(venue), uint16(150))
	f.Add(chinese, outlook("好", compose(chinese)).html, uint16(200))
	f.Add("* a <mailto:a>", "> - [a](https://a)\u202e", uint16(1))
	f.Fuzz(func(t *testing.T, first, reply string, limit uint16) {
		thread := threadOf(first, reply, quoted(reply))
		got := transcript(thread)
		checkLines(t, got)
		checkLimit(t, thread, int(limit)+1)
		checkLines(t, transcript(everywhere(reply)))
		checkLines(t, transcript(&gmailmcp.Thread{Messages: []*gmailmcp.Message{{PlaintextBody: first, HTMLBody: reply}}}))

		// No letter or digit is lost, but for the scheme of a link that repeats its text.
		shown := mailOf(got)
		for _, r := range mailtext.Body(thread.Messages[1]) {
			if (unicode.IsLetter(r) || unicode.IsDigit(r)) && !strings.ContainsRune("https mailto tel", r) {
				require.True(t, strings.ContainsRune(shown, r), "%q is lost", r)
			}
		}
	})
}
