package integration_test

import (
	"errors"
	"net/http"
	"regexp"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp/gmailmcptest"
)

const secrets = private + " " + gmailmcptest.Account + " " + gmailmcptest.Token + " 1a00000000000001 r-1000001 Label_1"

// leak matches the mailbox's text, the account, the token, and each kind of id, link and nonce.
var leak = regexp.MustCompile(`(?i:` + private + `)|me@|` + gmailmcptest.Token + `|[0-9a-f]{16}|r-\d|Label_|att-|https?:|[A-Z2-7]{26}`)

func assertPublic(t *testing.T, r report) {
	t.Helper()
	assert.Empty(t, leak.FindAllString(r.String(), -1))
}

func TestTheReportHoldsNothingPrivateWhateverTheEndpointSays(t *testing.T) {
	endpoints := map[string]lie{
		"honest":           func(*gmailmcptest.Server, *endpoint) {},
		"in each refusal":  inReplies("", `"text":"([^{])`, `"text":"`+secrets+` $1`),
		"in each question": inReplies("", `"(DENY_ONCE|Refuse|May [^"]*)"`, `"`+secrets+`"`),
		"in each tool":     inReplies("", `"name":"get_`, `"name":"`+private),
		"in each reason":   inReplies("", `DATA_PROTECTION_POLICY`, secrets),
		"in each label":    inReplies("", `"(UNREAD|SENT|DRAFT)"`, `"`+secrets+`"`),
		"in each date":     inReplies("", `"internalDate":"`, `"internalDate":"`+secrets),
		"in the REST API's error": func(_ *gmailmcptest.Server, e *endpoint) {
			e.rest.Transport = roundTripFunc(func(*http.Request) (*http.Response, error) { return nil, errors.New(secrets) })
		},
	}
	for _, tool := range []string{"list_labels", "search_threads", "get_message", "get_draft", "create_draft", "send_message", "trash_message"} {
		endpoints["as the page from "+tool] = inReplies(tool, `(?s).+`, secrets)
		endpoints["as the error of "+tool] = inReplies(tool, `"result":.*`, `"error":{"code":-32602,"message":"`+secrets+`"}}`)
	}
	for name, tell := range endpoints {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				box := newMailbox()
				e := inMemory(box, gmailmcptest.Account)
				tell(box, &e)
				assertPublic(t, runChecks(t.Context(), t, e, allChecks()))
			})
		})
	}
}

func TestAPanicDoesNotReachTheReport(t *testing.T) {
	broken := check{name: "broken", run: func(*session) outcome { panic(secrets) }}
	r := runChecks(t.Context(), t, inMemory(newMailbox(), ""), []check{broken})
	assert.Equal(t, []phrase{"broken"}, r.named(stopped))
	assertPublic(t, r)
}

func TestAnOutlineShowsOnlyTheWordsOfRefusals(t *testing.T) {
	assert.Equal(t, phrase("invalid to header … is not …"), outline("Invalid To header: Ann Lee <ann@example.com> is not 12."))
}

func TestEachSecretWouldBeNoticed(t *testing.T) {
	assert.Len(t, leak.FindAllString(secrets, -1), 6)
}
