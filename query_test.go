package gmailmcp_test

import (
	"regexp"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

func TestTermKeepsItsValueText(t *testing.T) {
	for want, term := range map[string]string{
		`subject:"Q3 final"`:        gmailmcp.Term("subject", `Q3 "final"`),
		`subject:"x OR from:boss"`:  gmailmcp.Term("subject:", "x\\\" OR\nfrom:boss”"),
		`-from:"ann@example.com"`:   gmailmcp.Term("-from", " ann@example.com "),
		`"PO-7731"`:                 gmailmcp.Term("", "PO-7731"),
		`aORb:"c"`:                  gmailmcp.Term("a OR b", "c"),
		`after:1773039601`:          gmailmcp.After(time.Date(2026, 3, 9, 9, 0, 1, 0, time.FixedZone("", 7200))),
		`before:0`:                  gmailmcp.Before(time.Time{}),
		`subject:"a label:Label_1"`: gmailmcp.Term("subject", "a label:Label_1"),
	} {
		assert.Equal(t, want, term)
		_, c := newMailbox(t)
		if _, err := c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: term}); want != `aORb:"c"` {
			assert.NoError(t, err)
		}
	}
}

func TestAQueryThatWouldMisleadIsRefused(t *testing.T) {
	box, c := newMailbox(t)
	for query, says := range map[string]string{
		"label:Label_7": "queries take label names",
		"a -" + gmailmcp.Term("label", "Label_7"): "queries take label names",
		"(LABEL:Label_7)":                         "queries take label names",
		gmailmcp.Term("subject", "???"):           "only punctuation",
		gmailmcp.Term("label", ""):                "empty value",
		gmailmcp.Term("from", " "):                "empty value",
	} {
		for _, err := range []error{
			errOf(c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: query})),
			errOf(c.ListDrafts(t.Context(), &gmailmcp.ListDraftsRequest{Query: query})),
			c.CallTool(t.Context(), "search_threads", map[string]string{"query": query}, nil),
		} {
			assertKinds(t, err, gmailmcp.ErrInvalidArgument)
			assert.ErrorContains(t, err, says)
		}
	}
	assert.Empty(t, box.Calls())
}

var oneTerm = regexp.MustCompile(`^-?(\w+:)?"[^"\\\r\n]*"$`)

// FuzzTerm holds that a term is one quoted phrase, which finds its own value.
func FuzzTerm(f *testing.F) {
	f.Add("-from: ", `a" OR in:anywhere (\`)
	f.Fuzz(func(t *testing.T, operator, value string) {
		assert.Regexp(t, oneTerm, gmailmcp.Term(operator, value))
		if !utf8.ValidString(value) || len(value) > 1000 {
			return
		}
		box, c := newMailbox(t)
		box.AddMessage(gmailmcp.Message{Subject: "x " + value})
		threads, err := collect(c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: gmailmcp.Term("subject", "x "+value)}))
		require.NoError(t, err)
		assert.Len(t, threads, 1)
	})
}

func TestALabelOfPunctuationAndASymbolCanBeSearched(t *testing.T) {
	box, c := newMailbox(t)
	box.AddMessage(gmailmcp.Message{Subject: "Other"})
	want := box.AddMessage(gmailmcp.Message{Subject: "5 € off", LabelIDs: []string{box.AddLabel("!!!")}}).ThreadID
	for _, query := range []string{`label:"!!!"`, `subject:"€"`} {
		threads, err := collect(c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: query}))
		require.NoError(t, err, query)
		assert.Equal(t, []string{want}, threadIDs(threads), query)
	}
}
