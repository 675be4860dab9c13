package agent_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/agent"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/outbox"
	"gmailmcp.example/gmailmcp/store"
)

const (
	hello       = `{"to":["ann@example.com","bo@example.com"],"subject":"Hi","body":"One\nTwo"}`
	helloResent = `{"to":["ann@example.com","bo@example.com"],"subject":"Hi","body":"One\nTwo","resend":%q}`
	thanks      = `{"reply_to_id":%q,"body":"Thanks."}`
	sentAlready = "was sent already"
)

var resendCode = regexp.MustCompile(`resend "(\w+)"`)

// withSender runs a test on a virtual clock, with a toolset that has a store.
func withSender(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, newFixture(t, agent.Options{Access: everything, Store: store.Memory()}))
	})
}

func TestARepeatInAnySpellingSendsOnceForFifteenMinutes(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		assert.Contains(t, f.call("send_mail", hello), "To: ann@example.com, bo@example.com")
		time.Sleep(14 * time.Minute)
		f.restart()
		for _, again := range []string{
			hello,
			`{"body":"One \r\nTwo\n","subject":" Hi ","to":"BO@example.com, Ann <ann@example.com>","cc":[],"resend":"true"}`,
		} {
			assert.Zero(t, f.requests(func() { assert.Contains(t, f.call("send_mail", "%s", again), sentAlready+", 14 min ago") }))
		}
		assert.Len(t, f.box.Sent(), 1)

		time.Sleep(2 * time.Minute)
		assert.NotContains(t, f.call("send_mail", hello), sentAlready)
		f.call("send_mail", `{"to":["ann@example.com"],"subject":"Hi","body":"One\nTwo"}`)
		assert.Len(t, f.box.Sent(), 3)
	})
}

func TestParallelCallsSendOnceAndSoDoesAResend(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		f.box.SetLatency(time.Second)
		inParallel := func(code string) {
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					_, err := f.try("send_mail", helloResent, code)
					assert.NoError(t, err)
				})
			}
			calls.Wait()
		}
		inParallel("")
		assert.Len(t, f.box.Sent(), 1)
		inParallel(resendCode.FindStringSubmatch(f.call("send_mail", hello))[1])
		assert.Len(t, f.box.Sent(), 2)
	})
}

func TestAnUnresolvedReplyGoesOnceHoweverLateItIsRepeated(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("First", "Second")[0].ThreadID
		f.call("search_mail", `{}`)
		f.box.FailNext("send_message", gmailmcptest.LostReply())
		f.box.FailNext("get_draft", gmailmcptest.DailyQuota())
		err := f.fail("send_mail", thanks, id)
		assert.ErrorIs(t, err, gmailmcp.ErrOutcomeUnknown)
		assert.ErrorContains(t, err, "repeat exactly the same call")

		time.Sleep(48 * time.Hour)
		f.restart()
		assert.Contains(t, f.call("send_mail", thanks, id), sentAlready)
		time.Sleep(10 * time.Minute)
		assert.Contains(t, f.call("send_mail", thanks, id), sentAlready)
		assert.Len(t, f.box.Sent(), 1)
	})
}

func TestAReplyIsTheSameUnderEachIDThatMeansIt(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		messages := f.addThread("First", "Second")
		id := messages[0].ThreadID
		assert.Contains(t, f.call("send_mail", thanks, messages[1].ID), "To: ann@example.com")
		f.call("search_mail", `{}`)
		for _, again := range []string{id, messages[1].ID, f.box.Sent()[0].ID} {
			assert.Contains(t, f.call("send_mail", thanks, again), sentAlready)
		}
		assert.Contains(t, f.call("send_mail", `{"reply_to_id":%q,"subject":"RE: plans","body":"Thanks."}`, id), sentAlready)
		assert.Len(t, f.box.Sent(), 1)

		assert.NotContains(t, f.call("send_mail", thanks, id+".1"), sentAlready, "another message gets its own answer")
		assert.Len(t, f.box.Sent(), 2)
	})
}

func TestASendWaitsForItsApproval(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		f.box.RequireApproval("send_message")
		_, err := f.tools.Call(f.answer(f.fail("send_mail", hello), gmailmcp.DenyOnce), "send_mail", json.RawMessage(hello))
		assert.ErrorIs(t, err, gmailmcp.ErrDenied)
		assert.ErrorContains(t, err, "sent nothing")

		again := fmt.Sprintf(helloResent, resendCode.FindStringSubmatch(err.Error())[1])
		allowed := f.answer(f.fail("send_mail", "%s", again), gmailmcp.AllowOnce)
		assert.Empty(t, f.box.Sent())
		f.restart()
		for range 2 {
			_, err = f.tools.Call(allowed, "send_mail", json.RawMessage(again))
			require.NoError(t, err)
		}
		assert.Len(t, f.box.Sent(), 1)
		assert.Len(t, f.box.Drafts(), 1, "only the one that was denied")
	})
}

func TestADiscardedDraftIsSentOnlyOnPurpose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		allow := func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) { return gmailmcp.AllowOnce, nil }
		f := newFixture(t, agent.Options{Access: agent.Send}, gmailmcp.WithApprover(allow))
		f.box.FailNext("send_message", gmailmcptest.RateLimited())
		assert.ErrorIs(t, f.fail("send_mail", hello), gmailmcp.ErrRateLimited)
		require.NoError(t, f.client.TrashMessage(t.Context(), f.box.Drafts()[0].MessageID))

		err := f.fail("send_mail", hello)
		require.ErrorIs(t, err, outbox.ErrDraftGone)
		assert.Empty(t, f.box.Sent())
		f.call("send_mail", helloResent, resendCode.FindStringSubmatch(err.Error())[1])
		assert.Len(t, f.box.Sent(), 1)
	})
}

func TestSendingTheTextOfADraftSaysThatTheDraftIsLeft(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		f.call("write_draft", hello)
		assert.Contains(t, f.call("send_mail", hello), "Your draft "+f.box.Drafts()[0].ID+" of it was not removed")
	})
}

const thanksTo = `{"reply_to_id":%q,"to":[%q],"body":"Thanks.","resend":%q}`

func TestAReplyIsTheSameWithItsRecipientsSpeltOut(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		f.box.FailNext("send_message", gmailmcptest.LostReply())
		f.box.FailNext("get_draft", gmailmcptest.DailyQuota())
		assert.ErrorIs(t, f.fail("send_mail", thanks, id), gmailmcp.ErrOutcomeUnknown)
		assert.ErrorContains(t, f.fail("send_mail", thanksTo, id, "ann@example.com", ""), "repeat that call exactly")
		assert.Contains(t, f.call("send_mail", thanks, id), sentAlready)
		text := f.call("send_mail", thanksTo, id, "ann@example.com", "")
		assert.Contains(t, text, sentAlready)
		assert.Len(t, f.box.Sent(), 1)

		for range 2 {
			f.call("send_mail", thanksTo, id, "cy@example.com", resendCode.FindStringSubmatch(text)[1])
		}
		require.Len(t, f.box.Sent(), 2)
		assert.Equal(t, []string{"cy@example.com"}, f.box.Sent()[1].ToRecipients)
	})
}

func TestRepliesThatNameOtherRecipientsAreOtherMails(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		for _, to := range []string{"ann@example.com", "cy@example.com", "ann@example.com"} {
			f.call("send_mail", thanksTo, id, to, "")
		}
		assert.Len(t, f.box.Sent(), 2)
	})
}

func TestAReplyThatRenamesItsThreadGoesOnce(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		const renamed = `{"reply_to_id":%q,"subject":"Saturday","body":"Better."}`
		f.call("send_mail", renamed, id)
		f.call("read_thread", `{"id":%q}`, id)
		assert.Contains(t, f.call("send_mail", renamed, id), sentAlready)
		assert.Len(t, f.box.Sent(), 1)
	})
}

func TestTheSameWordsForANewerMessageGoToItsWriter(t *testing.T) {
	cyWrites := func(f *fixture, threadID string) {
		time.Sleep(time.Minute)
		f.box.AddMessage(gmailmcp.Message{ThreadID: threadID, Sender: "cy@example.com", PlaintextBody: "Me too."})
		f.call("search_mail", `{}`)
	}
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		f.box.FailNext("send_message", gmailmcptest.DailyQuota())
		assert.ErrorIs(t, f.fail("send_mail", thanks, id), gmailmcp.ErrDailyQuota)
		cyWrites(f, id)
		assert.Contains(t, f.call("send_mail", thanks, id), "To: cy@example.com", "not the draft that was left for Ann")
	})
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		f.call("send_mail", thanks, id)
		cyWrites(f, id)
		code := resendCode.FindStringSubmatch(f.call("send_mail", thanks, id))[1]
		assert.Contains(t, f.call("send_mail", `{"reply_to_id":%q,"body":"Thanks.","resend":%q}`, id, code), "To: cy@example.com")
	})
}

func TestOfTwoFormsThatFailedOnlyOneIsSent(t *testing.T) {
	withSender(t, func(t *testing.T, f *fixture) {
		id := f.addThread("Friday?")[0].ThreadID
		f.box.FailNext("send_message", gmailmcptest.RateLimited(), gmailmcptest.RateLimited())
		assert.ErrorIs(t, f.fail("send_mail", thanks, id), gmailmcp.ErrRateLimited)
		assert.ErrorIs(t, f.fail("send_mail", thanksTo, id, "ann@example.com", ""), gmailmcp.ErrRateLimited)
		f.call("send_mail", thanks, id)
		assert.Contains(t, f.call("send_mail", thanksTo, id, "ann@example.com", ""), sentAlready)
		assert.Len(t, f.box.Sent(), 1)
	})
}
