package gmailmcptest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// searchableMailbox has five threads, each with one letter for its id. Newest
// first they are s (sent), m, n and t (in the trash); x is spam.
func searchableMailbox() *gmailmcptest.Server {
	box := gmailmcptest.NewServer()
	box.AddMessage(fullMessage(), pdf)
	box.AddMessage(gmailmcp.Message{
		ID: "n", Sender: bo, Subject: "Re: Tax report", Date: march9.AddDate(0, 0, -1), SizeEstimate: 2 << 20,
		LabelIDs: list(box.AddLabel("Money/Tax Returns"), starred, gmailmcp.LabelCategoryUpdates),
	})
	box.AddMessage(gmailmcp.Message{ID: "s", Sender: me, BccRecipients: list(bo), LabelIDs: list(gmailmcp.LabelSent)})
	box.AddMessage(gmailmcp.Message{ID: "t", Subject: "report", Date: march9.AddDate(-1, 0, 0), LabelIDs: list(trash)})
	box.AddMessage(gmailmcp.Message{ID: "x", Subject: "report", LabelIDs: list(spam)})
	return box
}

// assertSearches checks queries against the ids that they find in searchableMailbox.
func assertSearches(t *testing.T, want map[string]string) {
	t.Helper()
	box := searchableMailbox()
	for query, ids := range want {
		assert.Equal(t, ids, strings.Join(search(t, box, query), ""), query)
	}
}

func TestTermsCombine(t *testing.T) {
	assertSearches(t, map[string]string{
		"":                                    "smn",
		"report tax":                          "n",
		"report AND q3":                       "m",
		"Re: tax":                             "n",
		"q3 - report":                         "m",
		"report -tax":                         "m",
		"-(tax OR q3)":                        "s",
		"from:bo OR from:me report":           "n",
		"{q3 tax}":                            "mn",
		"subject:(tax report)":                "n",
		"{to:bo cc:bo bcc:bo}":                "sm",
		`"NOT"`:                               "",
		"after:2026/03/09 OR from:bo":         "smn",
		"{after:2026/03/09 from:bo}":          "smn",
		"-after:2026/03/09":                   "n",
		"(after:2026/03/08) after:2026/03/09": "sm",
	})
}

func TestSearchFailsLoudlyOnWhatItLacks(t *testing.T) {
	box := searchableMailbox()
	for _, query := range []string{
		"NOT label:x", "a AROUND 3 b", "a | b", "a && b", "!a", "repo*",
		"is:muted", "has:youtube", "in:spam", "body:x",
		"after:yesterday", "newer_than:3w", "larger:1G",
		"(a", "a)", "()", "{}", `"a`, "a OR", "OR a", "a AND", "{a AND b}",
		"is: unread", "cc: bo", "from:@",
		strings.Repeat("(", 5000), strings.Repeat("a ", 20_000),
	} {
		_, body := post(box, "search_threads", `{"query":`+quote(query)+`}`)
		assert.Contains(t, body, "Invalid query: gmailmcptest", query)
	}
}

// FuzzQuery holds that a query is refused by name, or splits the mailbox in two with its negation.
func FuzzQuery(f *testing.F) {
	f.Add(`from:(a OR "b c") -{is:unread larger:1k} after:2026/1/2 label:x`)
	f.Fuzz(func(t *testing.T, query string) {
		box := gmailmcptest.NewServer()
		box.AddMessage(fullMessage())
		run := func(query string) (found, refused bool) {
			_, body := post(box, "search_threads", `{"query":`+quote(query)+`}`)
			refused = strings.Contains(body, `"isError"`)
			require.Equal(t, refused, strings.Contains(body, "Invalid query: gmailmcptest"), body)
			return strings.Contains(body, `"threads"`), refused
		}
		found, refused := run(query)
		foundNot, refusedNot := run("-(" + query + " )")
		if !refused && !refusedNot {
			assert.NotEqual(t, found, foundNot)
		}
	})
}

func TestCurlyQuotationMarksQuote(t *testing.T) {
	box := gmailmcptest.NewServer()
	box.AddMessage(gmailmcp.Message{Subject: "Form", LabelIDs: list(box.AddLabel("Tax Returns"))})
	assert.Len(t, search(t, box, "label:“Tax Returns”"), 1)
}
