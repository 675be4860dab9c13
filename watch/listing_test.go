package watch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
