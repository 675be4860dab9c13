package watch

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func (w *world) catchUp() error {
	return CatchUp(w.t.Context(), w.client, w.store, w.options, w.handle)
}

func TestCatchUpGivesWhatCameSinceTheLastCallAndDoesNotWait(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.catchUp())
		assert.Empty(t, w.got())

		var want []string
		for range 30 {
			pass(time.Hour)
			want = append(want, w.mail())
			started, spent := time.Now(), w.requests()
			require.NoError(t, w.catchUp())
			assert.Equal(t, want, w.got())
			assert.Zero(t, time.Since(started))
			assert.Equal(t, 12, w.requests()-spent, "the counts, a search and the message")
		}
	})
}

func TestCatchUpFindsMailThatTheCountsDoNotShow(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.options.Messages.LabelIDs = []string{}
		require.NoError(t, w.catchUp())
		archived := w.add(gmailmcp.Message{LabelIDs: []string{}})
		require.NoError(t, w.catchUp())
		assert.Equal(t, []string{archived}, w.got())
	})
}

func TestMailThatSearchShowsLateIsGivenByALaterCatchUp(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		require.NoError(t, w.catchUp())
		w.box.SetSearchLag(15 * time.Minute)
		late := w.mail()
		pass(10 * time.Minute)
		require.NoError(t, w.catchUp())
		assert.Empty(t, w.got())

		pass(day)
		require.NoError(t, w.catchUp())
		assert.Equal(t, []string{late}, w.got())
	})
}

func TestCatchUpReturnsWhatRunWouldWaitOutAndLosesNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		want := w.backlog(5, time.Hour)
		w.failNext("get_message", 1, gmailmcptest.DailyQuota())
		require.ErrorIs(t, w.catchUp(), gmailmcp.ErrDailyQuota)

		pass(day)
		refusing := w.refuseReads(want[4])
		require.ErrorContains(t, w.catchUp(), "some mail is put aside")
		assert.Equal(t, want[:4], w.got())

		pass(time.Hour)
		refusing.Store(false)
		require.NoError(t, w.catchUp())
		assert.Equal(t, want, w.got())
	})
}

func TestCatchUpGivesWayToARunningWatcherAndGoesOnFromIt(t *testing.T) {
	withLeaseTerm(t, time.Minute)
	inWorld(t, func(t *testing.T, w *world) {
		want := w.backlog(2, time.Hour)
		stop := w.start()
		require.ErrorContains(t, w.catchUp(), "another watcher has this name")
		stop()

		want = append(want, w.mail())
		require.NoError(t, w.catchUp())
		assert.Equal(t, want, w.got())
	})
}

func TestCatchUpInATightLoopKeepsToTheBudget(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		for end := time.Now().Add(12 * time.Hour); time.Now().Before(end); {
			require.NoError(t, w.catchUp())
		}
		assert.InDelta(t, defaultRequestsPerDay/2, w.requests(), 100)
	})
}

func TestCatchUpEndsWithTheHandlersErrorOrTheContexts(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.backlog(1, time.Hour)
		failure := errors.New("the disk is full")
		w.then = func(context.Context, *gmailmcp.Message) error { return failure }
		require.ErrorIs(t, w.catchUp(), failure)

		ctx, cancel := context.WithCancel(t.Context())
		w.then = func(ctx context.Context, _ *gmailmcp.Message) error {
			cancel()
			return Later(ctx.Err())
		}
		assert.Equal(t, context.Canceled, CatchUp(ctx, w.client, w.store, w.options, w.handle))
		assert.Empty(t, w.reported())
	})
}

func TestALongBacklogOfEvenMailTakesAtMostTwiceTheSearchesOfALoop(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const threads = 3000
		w.options.Messages.MessageFormat = gmailmcp.FormatMetadataOnly
		w.backlog(threads, 3*time.Hour)
		require.NoError(t, w.catchUp())
		assert.Len(t, w.got(), threads+1, "with the one old mail")
		assert.LessOrEqual(t, len(w.box.Calls("search_threads")), 2*threads/threadsPerPage)
	})
}
