package watch

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestWhatNoWaitCanMendEndsTheRunWithItsCause(t *testing.T) {
	for name, tc := range map[string]struct {
		setUp func(*world)
		want  error
	}{
		"a bad token": {
			setUp: func(w *world) { w.box.FailNext("get_message", gmailmcptest.ToolError(401, "Invalid token")) },
			want:  gmailmcp.ErrUnauthenticated,
		},
		"a missing scope": {
			setUp: func(w *world) { w.box.GrantScopes("https://www.googleapis.com/auth/gmail.labels") },
			want:  gmailmcp.ErrMissingScope,
		},
		"a refused search": {
			setUp: func(w *world) { w.box.FailNext("search_threads", forbidden) },
			want:  gmailmcp.ErrPermissionDenied,
		},
		"a refused account": {
			setUp: func(w *world) { w.box.FailNext("list_labels", forbidden) },
			want:  gmailmcp.ErrPermissionDenied,
		},
		"an administrator's block": {
			setUp: func(w *world) { w.box.Block("get_message") },
			want:  gmailmcp.ErrPolicyBlocked,
		},
		"a tool that the client may not call": {
			setUp: func(w *world) { w.connect(gmailmcp.WithTools("search_threads")) },
			want:  gmailmcp.ErrNotAllowed,
		},
		"a choice that is not on offer": {
			setUp: func(w *world) {
				w.box.RequireApproval("get_message")
				w.connect(gmailmcp.WithApprover(func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) { return "SURE", nil }))
			},
			want: gmailmcp.ErrInvalidArgument,
		},
		"a label that does not exist": {
			setUp: func(w *world) { w.options.Messages.LabelIDs = []string{"Label_404"} },
			want:  gmailmcp.ErrInvalidArgument,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.backlog(1, time.Minute)
				tc.setUp(w)
				started := time.Now()
				assert.ErrorIs(t, w.run(t.Context()), tc.want)
				assert.Less(t, time.Since(started), time.Second)
			})
		})
	}
}

func TestAQuestionWithNoApproverEndsTheRunAndTheNextCanAnswerIt(t *testing.T) {
	for _, tool := range []string{"list_labels", "search_threads", "get_thread", "get_message"} {
		inWorld(t, func(t *testing.T, w *world) {
			want := append(w.backlog(1, time.Minute), w.reply(w.longThread()))
			w.box.RequireApproval(tool)
			w.options.RequestsPerDay = 300
			e, ok := errors.AsType[*gmailmcp.Error](w.run(t.Context()))
			require.True(t, ok, tool)
			require.NotNil(t, e.Approval, tool)

			pass(time.Minute)
			answered := gmailmcp.ContextWithAnswer(t.Context(), e.Approval, gmailmcp.AllowToolAlways)
			time.AfterFunc(time.Hour, func() { w.add(gmailmcp.Message{ID: "later"}) })
			assert.ErrorIs(t, w.run(answered), context.DeadlineExceeded, tool)
			assert.ElementsMatch(t, append(want, "later"), w.got(), tool)
			assert.Empty(t, w.reported(), tool)
		})
	}
}

func TestAnOutageIsWaitedOutAtTheEvenPace(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var down atomic.Bool
		var refused atomic.Int64
		w.intercept(func(string) string {
			if !down.Load() {
				return ""
			}
			refused.Add(1)
			return `{"isError":true}`
		})
		defer w.start()()
		down.Store(true)
		want := []string{w.mail()}
		pass(6 * time.Hour)
		assert.Less(t, w.client.Usage().DailyRequests, defaultRequestsPerDay*3/10)
		assert.Contains(t, w.reported(), "endpoint unavailable")
		assert.Less(t, 10*len(w.reports), int(refused.Load()), "the same report is not made at every poll")

		down.Store(false)
		pass(10 * time.Minute)
		assert.Equal(t, want, w.got())
	})
}

func TestTheProjectsDailyQuotaIsWaitedOut(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		want := w.backlog(40, time.Minute)
		w.box.EnforceQuota(0, 30)
		defer w.start()()
		pass(23 * time.Hour)
		assert.Less(t, w.requests(), 60)
		assert.Contains(t, w.reported(), "daily quota")
		pass(2 * time.Hour)
		assert.Equal(t, want, w.got())
	})
}

func TestNothingIsMissedOrRepeatedUnderRandomFaults(t *testing.T) {
	faults := [12]gmailmcptest.Fault{gmailmcptest.LostReply(), gmailmcptest.ErrorPage(503), gmailmcptest.ToolError(200, "Oops")}
	for seed := range uint64(*days) {
		inWorld(t, func(t *testing.T, w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 1000 {
				w.box.FailNext("", faults[random.IntN(len(faults))])
			}
			w.options.Since, w.options.RequestsPerDay = time.Now(), 1000
			w.box.SetLatency(time.Second)
			threads := []string{"", "", "", w.longThread(), w.longThread()}
			var want []string
			bringMail := func() {
				for range random.IntN(8) {
					w.box.SetSearchLag(time.Duration(random.IntN(16)) * time.Minute)
					want = append(want, w.reply(threads[random.IntN(len(threads))]))
					pass(time.Duration(random.IntN(300)) * time.Second)
				}
			}
			for range 20 {
				stop := w.start()
				bringMail()
				stop()
				bringMail()
			}
			w.runFor(day)
			assert.ElementsMatch(t, want, w.got(), "seed %d", seed)
		})
	}
}
