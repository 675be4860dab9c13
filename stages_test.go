package gmailmcp_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestThePerMinuteQuotaIsAlwaysOutlasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t, noPacing)
		box.EnforceQuota(100, 0)
		for range 50 { // Each send takes the whole minute's units.
			require.NoError(t, errOf(c.SendMessage(t.Context(), hello)))
		}
		assert.Len(t, box.Sent(), 50)
		assert.Equal(t, len(box.Calls()), c.Usage().Calls)
	})
}

func TestTheDailyQuotaIsNotRetriedAndSaysWhenItRenews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock starts at midnight UTC, in winter.
		box, c := newMailbox(t)
		box.FailNext("", gmailmcptest.DailyQuota())
		_, err := c.ListLabels(t.Context())
		assertKinds(t, err, gmailmcp.ErrDailyQuota)
		assert.Equal(t, 8*time.Hour, details(t, err).RetryAfter)
		assert.ErrorContains(t, err, "in 8h")
		assert.Len(t, box.Calls(), 1)
	})
}

func retryAfter(value string) canned {
	reply := toolError(429, "slow down")
	reply.header = http.Header{"Retry-After": {value}}
	return reply
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, value := range []string{"45", "Sat, 01 Jan 2000 00:00:45 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			_, c := scripted(t, retryAfter(value), payload(`{}`))
			took := timed(func() { require.NoError(t, errOf(c.ListLabels(t.Context()))) })
			assert.InDelta(t, 45.5, took.Seconds(), 0.5)
		})
	}
}

func TestAWaitThatIsTooLongFailsAtOnce(t *testing.T) {
	bubble(t, "for anyone", func(t *testing.T) {
		_, c := scripted(t, retryAfter("3600"))
		assert.Zero(t, timed(func() { assert.Equal(t, time.Hour, details(t, errOf(c.ListLabels(t.Context()))).RetryAfter) }))
	})
	bubble(t, "for the deadline", func(t *testing.T) {
		_, c := scripted(t, retryAfter("45"))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		assert.Zero(t, timed(func() {
			_, err := c.ListLabels(ctx)
			assertKinds(t, err, gmailmcp.ErrRateLimited)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.ErrorContains(t, err, "slow down: no more retries")
		}))
	})
}

func TestAStalledAttemptTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		box.FailNext("", gmailmcptest.Stall())
		assert.InDelta(t, 61.5, timed(func() { require.NoError(t, errOf(c.ListLabels(t.Context()))) }).Seconds(), 0.5)

		box.FailNext("", gmailmcptest.Stall())
		_, err := clientOf(t, box, noRetries).ListLabels(t.Context())
		assertKinds(t, err, gmailmcp.ErrUnavailable)
		assert.NotErrorIs(t, err, context.DeadlineExceeded, "the caller had no deadline")
	})
}

func TestEachAttemptDecodesIntoAFreshValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, c := scripted(t, canned{body: `{"id":$ID,"result":{"structuredContent":{"nextPageToken":"stale","threads":[{"id":"a"}`}, payload(`{}`))
		page, err := c.SearchThreads(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, &gmailmcp.SearchThreadsResponse{}, page)
	})
}

func TestAToolThatRanAndFailedIsNotRetried(t *testing.T) {
	for _, reply := range []canned{toolError(200, "Internal error encountered."), googleError(503, ""), googleError(429, ""), toolError(401, "")} {
		s, c := scripted(t, reply)
		require.Error(t, errOf(c.ListLabels(t.Context())))
		assert.Len(t, s.requests, 1)
	}
}

var faultsWithoutVerdict = map[string]gmailmcptest.Fault{
	"cut connection": gmailmcptest.CutConnection(),
	"lost reply":     gmailmcptest.LostReply(),
	"half a reply":   gmailmcptest.HalfReply(),
	"502":            gmailmcptest.ErrorPage(502).AfterRunning(),
	"503":            gmailmcptest.ToolError(503, "try later").AfterRunning(),
	"stall":          gmailmcptest.Stall().AfterRunning(),
}

func TestOnlyWhatIsSafeToRepeatIsRepeated(t *testing.T) {
	for tool := range everyTool(t.Context(), nil, seeded{}) {
		for name, fault := range faultsWithoutVerdict {
			bubble(t, tool+"/"+name, func(t *testing.T) {
				box, c := newMailbox(t, allowOnce)
				box.FailNext(tool, fault)
				err := everyTool(t.Context(), c, seed(box))[tool]()
				if slices.Contains(unrepeatedTools, tool) {
					assertInDoubt(t, box, tool, err)
					return
				}
				assert.NoError(t, err)
				assert.GreaterOrEqual(t, len(box.Calls(tool)), 2)
			})
		}
	}
}

func assertInDoubt(t *testing.T, box *gmailmcptest.Server, tool string, err error) {
	t.Helper()
	assertKinds(t, err, gmailmcp.ErrOutcomeUnknown)
	assert.Regexp(t, "outbox|Drafts|ListLabels|Filters", details(t, err).Hint)
	assert.Len(t, box.Calls(tool), 1)
}

func TestAWriteCancelledMidwayIsInDoubt(t *testing.T) {
	for _, tool := range unrepeatedTools {
		bubble(t, tool, func(t *testing.T) {
			box, c := newMailbox(t)
			box.FailNext(tool, gmailmcptest.Stall().AfterRunning())
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			err := everyTool(ctx, c, seed(box))[tool]()
			assertInDoubt(t, box, tool, err)
			assert.ErrorIs(t, err, context.Canceled)
		})
	}
}

func TestAWriteCancelledBeforehandIsNotSent(t *testing.T) {
	box, c := newMailbox(t, noPacing)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := c.SendMessage(ctx, hello)
	assertKinds(t, err)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, box.Calls())
}

func TestADoubtOutlivesLaterAttempts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t)
		box.FailNext("", gmailmcptest.LostReply(), gmailmcptest.DailyQuota())
		err := c.MarkThreadSpam(t.Context(), addThread(box, 1))
		assertKinds(t, err, gmailmcp.ErrOutcomeUnknown, gmailmcp.ErrDailyQuota)
		assert.ErrorContains(t, err, "safe to repeat")
	})
}

func TestRetriesAndRoundsArePacedAndCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t, gmailmcp.WithLimiter(gmailmcp.NewLimiter(700)), allowOnce)
		box.RequireApproval("search_threads")
		box.FailNext("", gmailmcptest.ErrorPage(503))
		assert.InDelta(t, 121, timed(func() { require.NoError(t, errOf(c.SearchThreads(t.Context(), nil))) }).Seconds(), 1)
		assert.Equal(t, gmailmcp.Usage{Calls: 3, Units: 2100, DailyRequests: 30}, c.Usage())
	})
}

func TestADoubtOutlivesAQuestion(t *testing.T) {
	for name, last := range map[string]canned{"left open": approvalShapes["enum"], "answered": toolError(401, "")} {
		bubble(t, name, func(t *testing.T) {
			s := &script{replies: []canned{errorPage, approvalShapes["enum"], last}}
			assert.ErrorIs(t, newClient(t, inMemory(s), allowOnce).TrashThread(t.Context(), "t"), gmailmcp.ErrOutcomeUnknown)
		})
	}
}

func TestAnOutageDoesNotSpendTheDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, outage := range []canned{errorPage, errorPage.withStatus(429)} {
			spent := 0
			for range 63 {
				_, c := scripted(t, outage)
				require.Error(t, errOf(c.SearchThreads(t.Context(), nil)))
				spent += c.Usage().DailyRequests
			}
			assert.Equal(t, 1890, spent)
		}

		s := &script{replies: []canned{errorPage}}
		patient := newClient(t, inMemory(s), gmailmcp.WithRetry(gmailmcp.RetryPolicy{MaxAttempts: 5}))
		require.Error(t, errOf(patient.SearchThreads(t.Context(), nil)))
		assert.Len(t, s.requests, 5, "a number that the caller gives is kept")
	})
}

func TestASearchOutlastsThePerMinuteQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := newMailbox(t, noPacing)
		box.EnforceQuota(700, 0)
		for range 20 {
			require.NoError(t, errOf(c.SearchThreads(t.Context(), nil)))
		}
	})
}
