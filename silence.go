package gmailmcp

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"

	"gmailmcp.example/gmailmcp/internal/mcp"
)

// classifySilence explains an attempt that got no whole reply.
func (op *operation) classifySilence(ctx context.Context, f *mcp.Error) Error {
	cause := f.Cause
	if u, ok := cause.(*url.Error); ok { //nolint:errorlint // Only the outermost is http.Client's own.
		cause = u.Err
	}
	e := Error{kind: ErrUnavailable, cause: discreet{cause}, transient: true, noVerdict: f.Stage != mcp.NotSent}

	_, fromNetwork := errors.AsType[networkError](cause)
	_, fromTokenServer := errors.AsType[*oauth2.RetrieveError](cause)
	fromCredentials := fromTokenServer || !op.opaqueHTTP && !fromNetwork && f.Status == 0
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](cause)
	dns, fromDNS := errors.AsType[*net.DNSError](cause)
	switch {
	case ctx.Err() != nil:
		e.kind, e.cause, e.transient, e.pervasive = nil, ctx.Err(), false, true
	case errors.Is(cause, context.DeadlineExceeded):
		e.cause = errors.New("the attempt timed out") // not to be taken for the caller's deadline
	case badCertificate, fromDNS && dns.IsNotFound:
		e.transient, e.pervasive = false, true
	case fromCredentials && !mayPass(cause):
		return Error{kind: ErrUnauthenticated, cause: e.cause, pervasive: true, Hint: hintNoToken}
	}
	return e
}

// mayPass reports whether a token source could do better next time.
func mayPass(err error) bool {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal.Response != nil && (refusal.Response.StatusCode >= 500 || refusal.Response.StatusCode == http.StatusTooManyRequests)
	}
	_, offline := errors.AsType[*url.Error](err)
	var t interface{ Temporary() bool }
	// For service accounts, oauth2 keeps only the text of a network error.
	return offline || errors.As(err, &t) && t.Temporary() || strings.HasPrefix(err.Error(), "oauth2: cannot fetch token")
}

// discreet leaves out the token server's reply, which Google's libraries quote
// in full and which may echo a secret.
type discreet struct{ error }

func (d discreet) Unwrap() error { return d.error }

func (d discreet) Error() string {
	text, reply, _ := strings.Cut(d.error.Error(), "\nResponse:")
	if code := oauthErrorCode.FindStringSubmatch(reply); code != nil {
		text += ": " + code[1]
	}
	return text
}

var oauthErrorCode = regexp.MustCompile(`"error"\s*:\s*"([a-z_]+)"`)
