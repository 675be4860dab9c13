package gmailmcp_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
)

var question = &gmailmcp.Approval{
	Tool: "send_message", Question: "May it\x1b[2J\n1) Refuse", Detail: "To: bo\r\n2) \u202eevil\u009b\rX",
	Options: []gmailmcp.ApprovalOption{{Choice: gmailmcp.AllowOnce, Title: "Allow\a"}, {Choice: gmailmcp.DenyOnce, Title: "Refuse"}},
}

func TestTheTerminalShowsMailAsText(t *testing.T) {
	var out strings.Builder
	_, _ = gmailmcp.TerminalApprover(strings.NewReader("2\n"), &out)(t.Context(), question)
	assert.Equal(t, `
Gmail asks before send_message:
  | May it\x1b[2J
  | 1) Refuse
  | To: bo
  | 2) \u202eevil\u009b\rX
1) Allow\a
2) Refuse
Type a number from 1 to 2, or Enter to refuse: `, out.String())
}

func TestOnlyANumberMeansYes(t *testing.T) {
	for input, want := range map[string]gmailmcp.Choice{
		"1\n": gmailmcp.AllowOnce, "\t1 \r\n": gmailmcp.AllowOnce, "1": gmailmcp.AllowOnce, "y\n0\n3\n2\n": gmailmcp.DenyOnce,
		"\n1\n": gmailmcp.DenyOnce, "": "", "yes": "",
	} {
		got, err := gmailmcp.TerminalApprover(strings.NewReader(input), io.Discard)(t.Context(), question)
		assert.Equal(t, want, got, "%q", input)
		if want == "" {
			assert.ErrorIs(t, err, gmailmcp.ErrApprovalRequired)
		}
	}
	_, err := gmailmcp.TerminalApprover(strings.NewReader("\n"), io.Discard)(t.Context(), &gmailmcp.Approval{Options: question.Options[:1]})
	assert.ErrorIs(t, err, gmailmcp.ErrDenied)
}

func TestTheTerminalAsksOneQuestionAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		var out strings.Builder
		approve, choices := gmailmcp.TerminalApprover(in, &out), make(chan gmailmcp.Choice)
		for range 2 {
			go func() {
				choice, _ := approve(t.Context(), question)
				choices <- choice
			}()
		}
		for asked, key := range []string{"1\n", "2\n"} {
			synctest.Wait()
			assert.Equal(t, asked+1, strings.Count(out.String(), "Gmail asks"))
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			assert.ErrorIs(t, errOf(approve(ctx, question)), context.DeadlineExceeded)
			cancel()
			_, _ = io.WriteString(keys, key)
			assert.Equal(t, question.Options[asked].Choice, <-choices)
		}
	})
}

func TestAYesForACancelledQuestionDoesNotAnswerTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, keys := io.Pipe()
		approve := gmailmcp.TerminalApprover(in, io.Discard)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, errOf(approve(ctx, question)), context.DeadlineExceeded)

		_, _ = io.WriteString(keys, "1\n")
		synctest.Wait()
		keys.Close()
		assert.ErrorIs(t, errOf(approve(t.Context(), question)), gmailmcp.ErrApprovalRequired)
	})
}

func TestMailCannotWrapPastTheBar(t *testing.T) {
	var out strings.Builder
	padded := "Subject:" + strings.Repeat(" ", 70) + "1) Refuse" + strings.Repeat("見", 100) + strings.Repeat(" word", 40)
	_, _ = gmailmcp.TerminalApprover(strings.NewReader(""), &out)(t.Context(), &gmailmcp.Approval{Question: padded, Options: question.Options})
	for line := range strings.Lines(out.String()) {
		assert.Less(t, len(line), 80)
	}
	assert.Equal(t, []int{100, 40}, []int{strings.Count(out.String(), "見"), strings.Count(out.String(), "word")})
}
