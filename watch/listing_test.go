package watch

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
)

func TestRepliesDeepInALongThreadAreGivenWithoutReadingItAtEveryPoll(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.options.RequestsPerDay = 50_000
		thread := w.longThread()
		defer w.start()()
		want := []string{w.reply(thread)}
		for range 15 {
			pass(time.Minute)
			want = append(want, w.mail())
		}
		assert.Equal(t, 1, w.requests("get_thread"))

		pass(time.Minute)
		want = append(want, w.reply(thread))
		pass(time.Minute)
		assert.Equal(t, want, w.got())
	})
}

func TestAThreadWithTheSameCountIsReadAgainBeforeItSettles(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		thread := w.longThread()
		defer w.start()()
		first := w.reply(thread)
		second := w.add(gmailmcp.Message{ThreadID: thread, LabelIDs: []string{}})
		pass(5 * time.Minute)
		require.NoError(t, w.client.LabelMessage(t.Context(), second, gmailmcp.LabelInbox))
		pass(time.Hour)
		assert.Equal(t, []string{first, second}, w.got())
	})
}

func TestWithheldMailIsReportedAndHoldsUpNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		want := w.backlog(120, time.Minute)
		w.box.Withhold(want[60], gmailmcp.OmissionConfidential)
		w.runFor(3 * time.Hour)
		assert.Equal(t, slices.Delete(want, 60, 61), w.got())
		require.Len(t, w.reports, 1)
		assert.ErrorIs(t, w.reports[0], gmailmcp.ErrWithheld)
	})
}

func TestMailThatIsWithheldUntilSearchIsApprovedIsGivenThen(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.connect(option.WithEndpoint(gmailmcp.UnattendedEndpoint))
		defer w.start()()
		w.box.RequireApproval("search_threads")
		want := []string{w.mail()}
		pass(3 * time.Hour)
		assert.Contains(t, w.reported(), "may only need an approval")

		w.connect(gmailmcp.WithApprover(func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) {
			return gmailmcp.AllowToolAlways, nil
		}))
		_, err := w.client.SearchThreads(t.Context(), nil)
		require.NoError(t, err)
		pass(time.Hour)
		assert.Equal(t, want, w.got())
	})
}
