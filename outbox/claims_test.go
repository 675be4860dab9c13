package outbox_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/outbox"
)

func TestTwoKeysInOneThreadEachFindTheirOwnMail(t *testing.T) {
	inWorld(t, func(w *world) {
		reply := w.question()
		w.leaveInDoubt("a", reply("Yes, but later."), gmailmcptest.LostReply())
		w.leaveInDoubt("b", reply("Yes"), gmailmcptest.LostReply())

		b, a := w.send("b", reply("Yes")), w.send("a", reply("Yes, but later."))
		sent := w.box.Sent()
		require.Len(w, sent, 2)
		assert.Equal(w, sent[0].ID, a.ID)
		assert.Equal(w, sent[1].ID, b.ID)
	})
}

func TestTwoKeysWithTheSameReplyFindOneMailEach(t *testing.T) {
	inWorld(t, func(w *world) {
		reply := w.question()("Yes.")
		w.leaveInDoubt("a", reply, gmailmcptest.LostReply())
		w.leaveInDoubt("b", reply, gmailmcptest.LostReply())
		assert.NotEqual(w, w.send("a", reply).ID, w.send("b", reply).ID)
		assert.Len(w, w.box.Sent(), 2)
	})
}

func TestAKeyDoesNotTakeTheMailOfAnotherEvenIfThatIsForgotten(t *testing.T) {
	inWorld(t, func(w *world) {
		reply := w.question()("Yes.")
		w.discard(w.leaveDraft("discarded", reply))
		w.send("sent", reply)
		assert.ErrorIs(w, w.failToSend("discarded", reply), outbox.ErrDraftGone)

		require.NoError(w, w.out.Forget(w.Context(), "sent"))
		assert.ErrorIs(w, w.failToSend("discarded", reply), outbox.ErrDraftGone)
	})
}

func TestAKeyDoesNotTakeTheMailOfAnotherThatIsInDoubt(t *testing.T) {
	inWorld(t, func(w *world) {
		reply := w.question()
		w.leaveInDoubt("discarded", reply("No."), gmailmcptest.CutConnection())
		w.discard(w.onlyDraft())
		time.Sleep(time.Minute)
		w.leaveInDoubt("sent", reply("Yes."), gmailmcptest.LostReply())

		assert.ErrorIs(w, w.failToSend("discarded", reply("No.")), outbox.ErrDraftGone)
		w.assertOnlyMail(w.send("sent", reply("Yes.")))
	})
}
