package gmailmcp_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// A threadLoop yields the id of each thread, going on from a token.
type threadLoop func(ctx context.Context, c *gmailmcp.Client, token string) iter.Seq2[string, error]

func idsOf[T any](items iter.Seq2[*T, error], id func(*T) string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for item, err := range items {
			if err != nil {
				yield("", err)
				return
			}
			if !yield(id(item), nil) {
				return
			}
		}
	}
}

func idOfThread(t *gmailmcp.Thread) string { return t.ID }

var threadLoops = map[string]threadLoop{
	"Threads": func(ctx context.Context, c *gmailmcp.Client, token string) iter.Seq2[string, error] {
		return idsOf(c.Threads(ctx, &gmailmcp.SearchThreadsRequest{PageToken: token}), idOfThread)
	},
	"FetchThreads": func(ctx context.Context, c *gmailmcp.Client, token string) iter.Seq2[string, error] {
		return idsOf(c.FetchThreads(ctx, &gmailmcp.FetchThreadsRequest{PageToken: token}), idOfThread)
	},
	"Messages": func(ctx context.Context, c *gmailmcp.Client, token string) iter.Seq2[string, error] {
		req := &gmailmcp.MessagesRequest{PageToken: token, Match: func(m *gmailmcp.Message) bool { return m.ID == m.ThreadID }}
		return idsOf(c.Messages(ctx, req), func(m *gmailmcp.Message) string { return m.ThreadID })
	},
}

// The budgets stop the loops at many places: between pages, within one, and in a later pass.
func TestALoopThatGoesOnEachDayYieldsEachThreadOnceWhileMailMoves(t *testing.T) {
	for name, loop := range threadLoops {
		for _, requestsPerDay := range []int{23, 37, 61, 150} {
			synctest.Test(t, func(t *testing.T) {
				box, _ := newMailbox(t)
				ids := addThreads(box, 230)
				var got []string
				for day, token := 0, ""; day == 0 || token != ""; day++ {
					require.Less(t, day, 100)
					c := clientOf(t, box, noPacing, gmailmcp.WithDailyBudget(requestsPerDay))
					from := token
					token = ""
					for id, err := range loop(t.Context(), c, from) {
						if err != nil {
							assertKinds(t, err, gmailmcp.ErrDailyQuota)
							token = details(t, err).PageToken
							break
						}
						got = append(got, id)
					}
					time.Sleep(24 * time.Hour)
					if day == 0 { // More than a page of threads jump, of those that are done and those that are not.
						for i := len(ids) - 1; i >= 0; i -= 3 {
							box.AddMessage(gmailmcp.Message{ThreadID: ids[i]})
						}
					}
				}
				assert.ElementsMatch(t, ids, got, "%s on %d requests a day", name, requestsPerDay)
			})
		}
	}
}

func TestALoopThatGoesOnDoesNotYieldWhatItsEarlierRunSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, sender := newMailbox(t, noPacing)
		for range 120 {
			addThread(box, 1)
		}
		box.FailNext("get_message", append(repeated(gmailmcptest.Fault{}, 70), gmailmcptest.DailyQuota())...)
		req := new(gmailmcp.FetchThreadsRequest)
		for range 2 {
			for _, err := range clientOf(t, box, noPacing).FetchThreads(t.Context(), req) {
				if err != nil {
					req.PageToken = details(t, err).PageToken
					break
				}
				require.NoError(t, errOf(sender.SendMessage(t.Context(), hello)))
			}
			time.Sleep(24 * time.Hour)
		}
		assert.NotEmpty(t, req.PageToken)
		assert.Len(t, box.Sent(), 120)
	})
}

// stopAfterAPage returns the token of a loop that ran out of quota on its second page.
func stopAfterAPage(t *testing.T, box *gmailmcptest.Server, c *gmailmcp.Client) string {
	t.Helper()
	box.FailNext("search_threads", gmailmcptest.Fault{}, gmailmcptest.DailyQuota())
	return details(t, errOf(collect(c.Threads(t.Context(), nil)))).PageToken
}

func TestALoopsTokenAlsoNamesItsPageToASingleCall(t *testing.T) {
	box, c := newMailbox(t, noPacing)
	ids := addThreads(box, 60)
	page, err := c.SearchThreads(t.Context(), &gmailmcp.SearchThreadsRequest{PageToken: stopAfterAPage(t, box, c)})
	require.NoError(t, err)
	assert.Equal(t, ids[50:], threadIDs(page.Threads))
}

func TestATokenThatWasCutShortIsRefusedWithNoRequest(t *testing.T) {
	box, c := newMailbox(t, noPacing)
	addThreads(box, 60)
	token := stopAfterAPage(t, box, c)
	for name, loop := range threadLoops {
		for _, err := range loop(t.Context(), c, token[:255]) {
			assertKinds(t, err, gmailmcp.ErrInvalidArgument)
			assert.ErrorContains(t, err, "PageToken is cut short", name)
		}
	}
	assert.Len(t, box.Calls(), 2)
}

func TestALoopThatStoppedInItsLastLookDoesNotReadAllPagesAgain(t *testing.T) {
	box, c := newMailbox(t, noPacing)
	addThreads(box, 200)
	box.FailNext("search_threads", append(repeated(gmailmcptest.Fault{}, 4), gmailmcptest.DailyQuota())...)
	token := details(t, errOf(collect(c.Threads(t.Context(), nil)))).PageToken

	rest, err := collect(c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{PageToken: token}))
	require.NoError(t, err)
	assert.Empty(t, rest)
	assert.Len(t, box.Calls(), 4+1+1)
}

func TestALoopThatArchivesAndGoesOnMissesNothingIfTokensAreOffsets(t *testing.T) {
	inbox := newOffsetInbox(400)
	req := &gmailmcp.MessagesRequest{MessageFormat: gmailmcp.FormatMetadataOnly}
	for _, searches := range []int{2, 100} {
		c := newClient(t, inMemory(inbox), noPacing, gmailmcp.WithDailyBudget(10*searches))
		for m, err := range c.Messages(t.Context(), req) {
			if err != nil {
				req.PageToken = details(t, err).PageToken
				break
			}
			inbox.archive(m.ID)
		}
	}
	assert.NotEmpty(t, req.PageToken)
	assert.Empty(t, inbox.ids)
}
