package transport

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"

	"cloud.google.com/go/auth"
	"github.com/stretchr/testify/assert"
	"golang.org/x/oauth2"
)

func refused(status int, body string) error {
	return &oauth2.RetrieveError{Response: &http.Response{StatusCode: status}, Body: []byte(body)}
}

func TestOnlyAnOutageIsTemporary(t *testing.T) {
	for err, want := range map[error]bool{
		refused(400, ""):             false,
		refused(429, ""):             true,
		refused(502, ""):             true,
		errors.New("no saved token"): false,

		&auth.Error{Response: &http.Response{StatusCode: http.StatusBadGateway}}: true,
		fmt.Errorf("refresh: %w", &url.Error{Err: io.EOF}):                       true,
		&net.DNSError{IsTemporary: true}:                                         true,
		errors.New("oauth2: cannot fetch token: connection refused"):             true,
	} {
		assert.Equal(t, want, newCredentialsError(err).Temporary, err.Error())
	}
}

func TestTheTokenServersReplyIsLeftOut(t *testing.T) {
	const reply = `{"error":"invalid_grant","got":"SECRET"}`
	badRequest := &http.Response{StatusCode: http.StatusBadRequest}
	const summary = "the token server answered 400 Bad Request"
	for err, want := range map[error]string{
		refused(400, reply):                summary + ": invalid_grant",
		refused(400, `{"error":"SECRET"}`): summary,
		refused(400, "<p>SECRET"):          summary,

		fmt.Errorf("sign in again: %w", refused(400, reply)):                                                "sign in again: " + summary + ": invalid_grant",
		&auth.Error{Response: badRequest, Body: []byte(reply)}:                                              summary + ": invalid_grant",
		&oauth2.RetrieveError{Response: badRequest, ErrorCode: "invalid_grant", ErrorDescription: "SECRET"}: summary + ": invalid_grant",

		errors.New("impersonate: status code 403: " + reply):              "impersonate: status code 403",
		errors.New("oauth2: cannot fetch token: 400\nResponse: " + reply): "oauth2: cannot fetch token: 400",
	} {
		assert.EqualError(t, newCredentialsError(err), want)
	}
}
