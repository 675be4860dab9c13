package gmailmcp_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

func TestALoopFollowsTokensThroughEmptyPagesAndYieldsEachIDOnce(t *testing.T) {
	s, c := scripted(t, payload(`{"nextPageToken":"007"}`), payload(`{"threads":[{"id":"a"},{"id":"b"}],"nextPageToken":"8"}`), payload(`{"threads":[{"id":"b"},{"id":"c"}]}`))
	threads, err := collect(c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: "q"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, threadIDs(threads))
	assert.JSONEq(t, `{"query":"q","view":"THREAD_VIEW_MINIMAL","pageSize":50,"pageToken":"007"}`, string(s.requests[1].Params.Arguments))
}

func TestNoMatchesIsNoError(t *testing.T) {
	_, c := newMailbox(t)
	drafts, err := collect(c.Drafts(t.Context(), nil))
	assert.NoError(t, err)
	assert.Empty(t, drafts)
}

func TestALoopFailsOnATokenSeenBefore(t *testing.T) {
	s, c := scripted(t, payload(`{"threads":[{"id":"a"}],"nextPageToken":"x"}`), payload(`{"nextPageToken":"y"}`), payload(`{"threads":[{"id":"b"}],"nextPageToken":"x"}`))
	threads, err := collect(c.Threads(t.Context(), nil))
	assertKinds(t, err, gmailmcp.ErrProtocol)
	assert.Equal(t, []string{"a", "b"}, threadIDs(threads))
	assert.Len(t, s.requests, 3)
}

func TestEndlessPagesAreRefusedQuickly(t *testing.T) {
	for _, items := range []string{``, `{"id":"same"}`, `{"subject":"no id"}`} {
		synctest.Test(t, func(t *testing.T) {
			s, c := scripted(t, payload(`{"drafts":[`+items+`],"nextPageToken":"page$ID"}`))
			assert.Zero(t, timed(func() { assertKinds(t, errOf(collect(c.Drafts(t.Context(), nil))), gmailmcp.ErrProtocol) }))
			assert.InDelta(t, 20, len(s.requests), 1)
		})
	}
}

func TestWithheldCountsComeAfterTheLastItem(t *testing.T) {
	omitted := func(counts string) string { return `"omittedContent":{"omittedReasonCounts":[` + counts + `]}` }
	_, c := scripted(t,
		payload(`{"nextPageToken":"1",`+omitted(`{"reason":"SPAM","omittedCount":2},{"reason":"NEW","omittedCount":1}`)+`}`),
		payload(`{"nextPageToken":"2","omittedContent":{}}`),
		payload(`{"threads":[{"id":"a"}],`+omitted(`{"reason":"SPAM","omittedCount":3}`)+`}`))
	threads, err := collect(c.Threads(t.Context(), nil))
	assert.Equal(t, []string{"a"}, threadIDs(threads))
	assertKinds(t, err, gmailmcp.ErrWithheld)
	assert.Equal(t, map[gmailmcp.OmissionReason]int{gmailmcp.OmissionSpam: 5, "NEW": 1, gmailmcp.OmissionUnspecified: 1}, details(t, err).Withheld)
	assert.ErrorContains(t, err, "5 for SPAM")
}

func TestAFailedPageIsTheLastThingYielded(t *testing.T) {
	_, c := scripted(t, payload(`{"filters":[{"id":"a"}],"nextPageToken":"x"}`), toolError(403, "no"))
	var seen []string
	for f, err := range c.Filters(t.Context(), nil) {
		seen = append(seen, fmt.Sprint(f != nil, err != nil))
	}
	assert.Equal(t, []string{"true false", "false true"}, seen)
}

func TestALoopIsLazyAndCanBeRangedOverTwice(t *testing.T) {
	box, c := newMailbox(t)
	for range 120 {
		box.AddDraft(gmailmcp.Draft{Subject: "s"})
	}
	box.Withhold(box.AddDraft(gmailmcp.Draft{}).ID, gmailmcp.OmissionEncrypted)
	req := &gmailmcp.ListDraftsRequest{PageSize: 500}
	drafts := c.Drafts(t.Context(), req)
	assert.Empty(t, box.Calls())
	for _, err := range drafts {
		require.NoError(t, err)
		break
	}
	assert.Len(t, box.Calls(), 1)

	for range 2 {
		all, err := collect(drafts)
		assert.Len(t, all, 120)
		assert.Equal(t, 1, details(t, err).Withheld[gmailmcp.OmissionEncrypted])
	}
	assert.Len(t, box.Calls(), 7)
	assert.Contains(t, string(box.Calls()[0].Arguments), `"pageSize":50}`)
	assert.Equal(t, &gmailmcp.ListDraftsRequest{PageSize: 500}, req)
}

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

func TestALongRunOfWithheldMailIsWalkedAndAlwaysCounted(t *testing.T) {
	for withheld, want := range map[int]error{1500: gmailmcp.ErrWithheld, 5000: gmailmcp.ErrProtocol} {
		box, c := newMailbox(t, noPacing)
		addThread(box, 1)
		for range withheld {
			box.Withhold(addThread(box, 1), gmailmcp.OmissionSpam)
		}
		_, err := collect(c.Threads(t.Context(), nil))
		assertKinds(t, err, want)
		assert.Equal(t, withheld, details(t, err).Withheld[gmailmcp.OmissionSpam])
	}
}
