package gmailmcp_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestFetchThreadsYieldsWhatGetThreadWouldInSearchOrder(t *testing.T) {
	for format, fetches := range map[gmailmcp.MessageFormat][2]int{
		"": {48, 12}, gmailmcp.FormatPlainText: {48, 12}, gmailmcp.FormatMinimal: {0, 12}, gmailmcp.FormatMetadataOnly: {0, 12},
	} {
		box, c := newMailbox(t, noPacing)
		ids := addThreads(box, 60)
		threads, err := collect(c.FetchThreads(t.Context(), &gmailmcp.FetchThreadsRequest{MessageFormat: format}))
		require.NoError(t, err)
		require.Equal(t, ids, threadIDs(threads))
		assert.Len(t, box.Calls("get_message"), fetches[0])
		assert.Len(t, box.Calls("get_thread"), fetches[1])
		for _, got := range threads {
			want, err := c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: got.ID, MessageFormat: format})
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	}
}

func TestFetchThreadsDoesNotTrustAPreviewWithoutACount(t *testing.T) {
	s, c := scripted(t, payload(`{"threads":[{"id":"a","messages":[{"id":"m"}]}]}`), payload(`{"id":"a"}`))
	require.NoError(t, errOf(collect(c.FetchThreads(t.Context(), nil))))
	assert.Equal(t, "get_thread", s.requests[1].Params.Name)
}

func TestFetchThreadsCountsItsLimitAfterSkipAndStillReportsWithheldMail(t *testing.T) {
	box, c := newMailbox(t, noPacing)
	ids := addThreads(box, 1200) // The skipped pages must not pass for empty ones.
	box.Withhold(ids[0], gmailmcp.OmissionSpam)
	threads, err := collect(c.FetchThreads(t.Context(), &gmailmcp.FetchThreadsRequest{Limit: 3, Skip: func(id string) bool { return slices.Contains(ids[:1100], id) }}))
	assert.Equal(t, ids[1100:1103], threadIDs(threads))
	assertKinds(t, err, gmailmcp.ErrWithheld)
	assert.Len(t, box.Calls("get_message", "get_thread"), 3)
	assert.Len(t, box.Calls("search_threads"), 23)
}

func TestFetchThreadsGoesOnAfterAnErrorAboutOneThreadAndNoOther(t *testing.T) {
	for name, tc := range map[string]struct {
		fault  gmailmcptest.Fault
		goesOn bool
	}{
		"gone":          {gmailmcptest.ToolError(200, "not found"), true},
		"not permitted": {gmailmcptest.ToolError(403, "The caller does not have permission"), true},
		"missing scope": {gmailmcptest.ToolError(403, "insufficient authentication scopes"), false},
		"bad token":     {gmailmcptest.ToolError(401, ""), false},
		"daily quota":   {gmailmcptest.DailyQuota(), false},
	} {
		t.Run(name, func(t *testing.T) {
			box, c := newMailbox(t)
			ids := addThreads(box, 3)
			box.FailNext("get_message", gmailmcptest.Fault{}, tc.fault)
			var got []string
			for thread, err := range c.FetchThreads(t.Context(), &gmailmcp.FetchThreadsRequest{Concurrency: 1}) {
				if thread != nil {
					got = append(got, thread.ID)
				}
				if err != nil {
					got = append(got, "error")
				}
			}
			if tc.goesOn {
				assert.Equal(t, []string{ids[0], ids[1], "error", ids[2]}, got)
			} else {
				assert.Equal(t, []string{ids[0], "error"}, got)
			}
		})
	}
}

func TestFetchThreadsEndsWithTheCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		addThreads(box, 40)
		box.SetLatency(time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		threads, err := collect(c.FetchThreads(ctx, nil))
		assert.Len(t, threads, 8)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestFetchThreadsRefusesABadRequest(t *testing.T) {
	box, c := newMailbox(t)
	for _, req := range []*gmailmcp.FetchThreadsRequest{{Limit: -1}, {Concurrency: -1}, {MessageFormat: gmailmcp.FormatRaw}} {
		assertKinds(t, errOf(collect(c.FetchThreads(t.Context(), req))), gmailmcp.ErrInvalidArgument)
	}
	assert.Empty(t, box.Calls())
}

// A cost is what a job took on the virtual clock, at 100 ms a call and under both quotas.
type cost struct {
	gmailmcp.Usage
	Took time.Duration
}

func costOf(t *testing.T, fill func(*gmailmcptest.Server), job func(*testing.T, *gmailmcp.Client)) (spent cost) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		fill(box)
		box.SetLatency(100 * time.Millisecond)
		box.EnforceQuota(15000, 5000)
		spent.Took = timed(func() { job(t, c) })
		spent.Usage = c.Usage()
		assert.False(t, slices.ContainsFunc(box.Calls(), func(c gmailmcptest.Call) bool { return !c.Ran }), "a call met a 429")
	})
	return spent
}

func compareOnThreads(t *testing.T, n int) (plain, ours cost) {
	t.Helper()
	fill := func(box *gmailmcptest.Server) { addThreads(box, n) }
	plain = costOf(t, fill, func(t *testing.T, c *gmailmcp.Client) {
		for req := new(gmailmcp.SearchThreadsRequest); ; {
			page, err := c.SearchThreads(t.Context(), req)
			require.NoError(t, err)
			for _, preview := range page.Threads {
				require.NoError(t, errOf(c.GetThread(t.Context(), &gmailmcp.GetThreadRequest{ThreadID: preview.ID})))
			}
			if page.NextPageToken == "" {
				return
			}
			req.PageToken = page.NextPageToken
		}
	})
	ours = costOf(t, fill, func(t *testing.T, c *gmailmcp.Client) {
		threads, err := collect(c.FetchThreads(t.Context(), nil))
		require.NoError(t, err)
		assert.Len(t, threads, n)
	})
	t.Logf("plain loop: %+v\nFetchThreads: %+v", plain, ours)
	return plain, ours
}

func TestBulkHundredThreadsComeSixTimesSooner(t *testing.T) {
	plain, ours := compareOnThreads(t, 100)
	assert.GreaterOrEqual(t, plain.Took, 6*ours.Took)
}

func TestBulkThousandThreadsRunAtTheQuotasLimit(t *testing.T) {
	plain, ours := compareOnThreads(t, 1000)
	assert.Equal(t, 145_000, plain.Units)
	assert.LessOrEqual(t, ours.Units, 84_700)
	assert.LessOrEqual(t, ours.Took.Minutes(), 5.6)
}

func TestBulkThousandDraftsCostTwoFifths(t *testing.T) {
	walk := func(pageSize int) cost {
		return costOf(t, func(box *gmailmcptest.Server) {
			for range 1000 {
				box.AddDraft(gmailmcp.Draft{})
			}
		}, func(t *testing.T, c *gmailmcp.Client) {
			drafts, err := collect(c.Drafts(t.Context(), &gmailmcp.ListDraftsRequest{PageSize: pageSize}))
			require.NoError(t, err)
			assert.Len(t, drafts, 1000)
		})
	}
	plain, ours := walk(20), walk(0)
	t.Logf("plain loop: %+v\nDrafts: %+v", plain, ours)
	assert.Equal(t, 510, plain.DailyRequests)
	assert.Equal(t, 210, ours.DailyRequests)
}

func TestBulkBreakWastesAtMostOneRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // A goroutine left behind fails the bubble.
		box, c := newMailbox(t)
		addThreads(box, 100)
		box.SetLatency(100 * time.Millisecond)
		box.FailNext("get_message", gmailmcptest.Stall())
		assert.Equal(t, 200*time.Millisecond, timed(func() {
			for _, err := range c.FetchThreads(t.Context(), nil) {
				require.NoError(t, err)
				break
			}
		}))
		assert.Len(t, box.Calls(), 1+8)
	})
}

func TestFetchThreadsGivesUpOnAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		for range 200 {
			addThread(box, 1)
		}
		box.FailNext("get_message", repeated(gmailmcptest.ErrorPage(503), 2000)...)
		var last *gmailmcp.Thread
		for thread, err := range c.FetchThreads(t.Context(), nil) {
			assertKinds(t, err, gmailmcp.ErrUnavailable)
			last = thread
		}
		assert.Nil(t, last)
		assert.Less(t, c.Usage().DailyRequests, 250)
	})
}

func TestFetchThreadsHeedsACancellationEvenWithNothingToFetch(t *testing.T) {
	box, c := newMailbox(t)
	for range 40 {
		addThread(box, 1)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range c.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{MessageFormat: gmailmcp.FormatMinimal}) {
		cancel()
	}
	assert.ErrorIs(t, last, context.Canceled)
}

func TestFetchThreadsStopsWhenNoThreadCanBeRead(t *testing.T) {
	for kind, obstruct := range map[error]func(*gmailmcptest.Server, ...string){
		gmailmcp.ErrPolicyBlocked:    (*gmailmcptest.Server).Block,
		gmailmcp.ErrApprovalRequired: (*gmailmcptest.Server).RequireApproval,
	} {
		box, c := newMailbox(t, noPacing)
		addThreads(box, 200)
		obstruct(box, "get_message", "get_thread")
		var last error
		for thread, err := range c.FetchThreads(t.Context(), nil) {
			assertKinds(t, err, kind)
			if thread == nil {
				last = err
			}
		}
		assert.ErrorContains(t, last, "16 threads in a row could not be read")
		assert.LessOrEqual(t, c.Usage().DailyRequests, 10+16+8)
	}
}

func TestFetchThreadsResumesBeforeTheFirstThreadThatItCouldNotRead(t *testing.T) {
	for name, faults := range map[string][]gmailmcptest.Fault{
		"a fatal error":          {gmailmcptest.DailyQuota()},
		"a run across two pages": repeated(gmailmcptest.ToolError(200, "Requested entity was not found."), 16),
	} {
		box, c := newMailbox(t, noPacing)
		unread := map[string]bool{}
		for range 160 {
			unread[addThread(box, 1)] = true
		}
		box.FailNext("get_message", append(repeated(gmailmcptest.Fault{}, 95), faults...)...)
		req := &gmailmcp.FetchThreadsRequest{Concurrency: 1}
		for range 2 {
			for thread, err := range c.FetchThreads(t.Context(), req) {
				if err == nil {
					delete(unread, thread.ID)
				} else if thread == nil {
					req.PageToken = details(t, err).PageToken
				}
			}
		}
		assert.Empty(t, unread, name)
		assert.NotEmpty(t, req.PageToken, name)
	}
}

func TestSendsGetThroughBesideFetchThreads(t *testing.T) {
	sent := 0
	spent := costOf(t, func(box *gmailmcptest.Server) { addThreads(box, 1000) }, func(t *testing.T, c *gmailmcp.Client) {
		done := make(chan error)
		go func() { done <- errOf(collect(c.FetchThreads(t.Context(), nil))) }()
		for {
			select {
			case err := <-done:
				require.NoError(t, err)
				return
			case <-time.After(7 * time.Second):
			}
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			assert.NoError(t, errOf(c.SendMessage(ctx, hello)))
			cancel()
			sent++
		}
	})
	t.Logf("%d sends beside 1,000 threads: %+v", sent, spent)
	assert.Greater(t, sent, 30)
}
