package gmailmcp_test

import (
	"encoding/json"
	"errors"
	"net/mail"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/width"

	"gmailmcp.example/gmailmcp"
)

// FuzzReply holds that any reply gives a usable page or an *Error, and that a
// page comes only from a reply with a result in it.
func FuzzReply(f *testing.F) {
	f.Add(payload(`{"threads":[{"id":"a","messages":[{"date":"2026-01-01","subject":"\u00e9"}]}],"resultCountEstimate":"1"}`).body, false, uint16(0))
	f.Add(payload(`{}`).asEvent().body, true, uint16(0))
	f.Add(googleError(400, "UserDeniedAction").body, false, uint16(203))
	for _, shape := range approvalShapes {
		f.Add(shape.body, false, uint16(0))
	}
	f.Fuzz(func(t *testing.T, body string, asStream bool, status uint16) {
		reply := canned{body: body}
		if asStream {
			reply = stream(body)
		}
		reply.status = 200 + int(status%400)
		page, err := newClient(t, inMemory(&script{replies: []canned{reply}}), noRetries).SearchThreads(t.Context(), nil)
		if err == nil {
			assert.Less(t, reply.status, 300)
			assert.Regexp(t, `structuredContent|content|\\u`, body)
			for _, thread := range roundTrip(t, page).Threads {
				assert.NotContains(t, thread.Messages, (*gmailmcp.Message)(nil))
			}
			return
		}
		e := details(t, err)
		assert.NotRegexp(t, `[\x00-\x1f]`, e.Error())
		require.Equal(t, errors.Is(err, gmailmcp.ErrApprovalRequired), e.Approval != nil)
		if e.Approval != nil {
			assert.NotEmpty(t, e.Approval.Options)
			assert.Equal(t, e.Approval.Options, roundTrip(t, e.Approval).Options)
		}
	})
}

// FuzzStoredApproval holds that no stored text can answer a call that it was not made for.
func FuzzStoredApproval(f *testing.F) {
	f.Add(`{"version":1,"id":"a","tool":"send_message","arguments":{},"options":[{"choice":"ALLOW_ONCE"}],` +
		`"resume":{"call":"x","input":{"requestState":"s"},"others":[{"id":"b","call":"y","input":{"requestState":"s"}}]}}`)
	f.Fuzz(func(t *testing.T, stored string) {
		var a gmailmcp.Approval
		if json.Unmarshal([]byte(stored), &a) != nil {
			return
		}
		s, c := scripted(t, approvalShapes["enum"])
		require.Error(t, errOf(c.SendMessage(allowing(t.Context(), &a), hello)))
		for _, r := range s.requests {
			assert.Empty(t, r.Params.RequestState)
			assert.Empty(t, r.Params.InputResponses)
		}
	})
}

// FuzzRecipients holds that what is sent is one bare address an entry, stays
// the same when it is checked again, and has no domain that was not written.
func FuzzRecipients(f *testing.F) {
	f.Add(`"Lee, Ann" <ann@example.com>; bo@example.com (Bo), g: a@b.c;`)
	f.Add(`=?x?q?a?= <"a b"@c>, a@b <a@b>`)
	f.Fuzz(func(t *testing.T, written string) {
		s, c := scripted(t, payload(`{}`))
		if _, err := c.CreateDraft(t.Context(), &gmailmcp.CreateDraftRequest{To: []string{written}}); err != nil {
			assertKinds(t, err, gmailmcp.ErrInvalidArgument)
			return
		}
		var sent gmailmcp.CreateDraftRequest
		require.NoError(t, json.Unmarshal(s.requests[0].Params.Arguments, &sent))
		for _, address := range sent.To {
			parsed, err := mail.ParseAddressList(address)
			require.NoError(t, err)
			assert.Equal(t, []*mail.Address{{Address: address}}, parsed)
			assert.Contains(t, written+" "+width.Fold.String(written), address[strings.LastIndex(address, "@")+1:])
		}
		require.NoError(t, errOf(c.CreateDraft(t.Context(), &sent)))
		assert.Equal(t, s.requests[0].Params.Arguments, s.requests[1].Params.Arguments)
	})
}

var oneTerm = regexp.MustCompile(`^-?(\w+:)?"[^"\\\r\n]*"$`)

// FuzzTerm holds that a term is one quoted phrase, which finds its own value.
func FuzzTerm(f *testing.F) {
	f.Add("-from: ", `a" OR in:anywhere (\`)
	f.Fuzz(func(t *testing.T, operator, value string) {
		assert.Regexp(t, oneTerm, gmailmcp.Term(operator, value))
		if !utf8.ValidString(value) || len(value) > 1000 {
			return
		}
		box, c := newMailbox(t)
		box.AddMessage(gmailmcp.Message{Subject: "x " + value})
		threads, err := collect(c.Threads(t.Context(), &gmailmcp.SearchThreadsRequest{Query: gmailmcp.Term("subject", "x "+value)}))
		require.NoError(t, err)
		assert.Len(t, threads, 1)
	})
}

// FuzzDraftSource holds that a file is seen, whatever text stands in the body before it.
func FuzzDraftSource(f *testing.F) {
	f.Add("Hello\r\n--b\r\n\r\n", "a.pdf")
	f.Fuzz(func(t *testing.T, body, name string) {
		box, c := newMailbox(t)
		if strings.Contains(body, "--b--") { // That ends the mail, for any reader.
			return
		}
		raw := "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n" + body + "\r\n--b\r\nContent-Type: image/png; name=" + name + "\r\n\r\nx\r\n--b--"
		assertKinds(t, retitlings(t.Context(), c, box.AddDraft(gmailmcp.Draft{Raw: raw}).ID)[0](), gmailmcp.ErrWouldDropAttachments)
	})
}
