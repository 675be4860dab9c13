package transport

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"cloud.google.com/go/auth"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"gmailmcp.example/gmailmcp/internal/confidential"
)

// A CredentialsError is a failure to get a token, so the request was not sent.
type CredentialsError struct {
	Err error
	// Temporary says that the token server was down or out of reach.
	Temporary bool
}

func (e *CredentialsError) Unwrap() error { return e.Err }

// Error leaves out the token server's reply, which Google's libraries quote in
// full and which may echo a secret.
func (e *CredentialsError) Error() string {
	text := e.Err.Error()
	if r, ok := asRefusal(e.Err); ok {
		text = strings.ReplaceAll(text, r.text, r.summary())
	}
	return quotedReply.ReplaceAllString(text, "$1")
}

// quotedReply matches a reply in an error that has no type to find it by, as
// those of impersonation and token exchange have not.
var quotedReply = regexp.MustCompile(`(?s)(?:(status code \d+)|\nResponse):.*`)

func newCredentialsError(err error) *CredentialsError {
	return &CredentialsError{Err: err, Temporary: isTemporary(err)}
}

func isTemporary(err error) bool {
	if r, ok := asRefusal(err); ok {
		return r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return true
	}
	var known interface{ Temporary() bool }
	if errors.As(err, &known) {
		return known.Temporary()
	}
	// oauth2/jwt, which serves domain-wide delegation, keeps nothing of a
	// network error but its text.
	return strings.HasPrefix(err.Error(), "oauth2: cannot fetch token")
}

// A refusal is a token server's error reply, from either of Google's auth libraries.
type refusal struct {
	text   string // the library's message, which quotes the reply
	status int
	code   string
	body   []byte
}

func asRefusal(err error) (refusal, bool) {
	if e, ok := errors.AsType[*auth.Error](err); ok && e.Response != nil {
		return refusal{text: e.Error(), status: e.Response.StatusCode, body: e.Body}, true
	}
	if e, ok := errors.AsType[*oauth2.RetrieveError](err); ok && e.Response != nil {
		return refusal{text: e.Error(), status: e.Response.StatusCode, code: e.ErrorCode, body: e.Body}, true
	}
	return refusal{}, false
}

// summary gives the status, and the OAuth error code if it looks like one.
func (r refusal) summary() string {
	reply := struct {
		Code string `json:"error"`
	}{Code: r.code}
	_ = json.Unmarshal(r.body, &reply) // The body need not be JSON.
	summary := fmt.Sprintf("the token server answered %d %s", r.status, http.StatusText(r.status))
	if oauthErrorCode.MatchString(reply.Code) {
		summary += ": " + reply.Code
	}
	return summary
}

var oauthErrorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// redactor keeps the token out of errors. net/http quotes a reply that it cannot
// parse, which may be an echo of the request, and middleware may quote the request.
type redactor struct{ next http.RoundTripper }

func (t redactor) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, confidential.RedactError(err, confidential.Token(r))
	}
	if resp != nil { // http.Client would quote a bad Location, even though it follows none.
		resp.Header.Del("Location")
	}
	return resp, nil
}
