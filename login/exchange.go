package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"gmailmcp.example/gmailmcp/internal/confidential"
	"gmailmcp.example/gmailmcp/internal/printable"
)

// requestTimeout bounds a token request. Token takes no context, so the deadline
// of the call that needs the token does not apply.
const requestTimeout = 30 * time.Second

func (c client) config() *oauth2.Config {
	return &oauth2.Config{
		ClientID:     c.ID,
		ClientSecret: c.Secret,
		// Without a style, oauth2 sends each failed request a second time.
		Endpoint: oauth2.Endpoint{AuthURL: c.AuthURL, TokenURL: c.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
}

// exchange trades the code of a sign-in, made with config, for a grant.
func (c client) exchange(ctx context.Context, config *oauth2.Config, code, verifier string) (grant, error) {
	ctx, cancel := requestContext(ctx)
	defer cancel()
	t, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return grant{}, fmt.Errorf("login: completing the sign-in: %w", c.redact(err, code, verifier))
	}
	if t.RefreshToken == "" {
		return grant{}, fmt.Errorf("%w: Google sent no refresh token, so the sign-in would not last", ErrSignInRequired)
	}
	return newGrant(t, config.Scopes), nil
}

// refresh renews the access token of g. If Google sends no new refresh token,
// oauth2 keeps the old one.
func (c client) refresh(ctx context.Context, g grant) (grant, error) {
	ctx, cancel := requestContext(ctx)
	defer cancel()
	t, err := c.config().TokenSource(ctx, &oauth2.Token{RefreshToken: g.RefreshToken}).Token()
	if err == nil {
		return newGrant(t, g.Scopes), nil
	}
	err = c.redact(err, g.RefreshToken)
	if r, ok := errors.AsType[*oauth2.RetrieveError](err); ok && r.ErrorCode == "invalid_grant" {
		return grant{}, fmt.Errorf("%w: the saved sign-in was revoked or has expired, as it does after 7 days while the consent screen is in Testing: %w",
			ErrSignInRequired, err)
	}
	return grant{}, fmt.Errorf("login: refreshing the token: %w", err)
}

// requestContext bounds a token request and keeps it from following redirects,
// which could carry its secrets anywhere.
func requestContext(ctx context.Context) (context.Context, context.CancelFunc) {
	hc := *oauth2.NewClient(ctx, nil) // the client in ctx, or the default
	hc.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, &hc), requestTimeout)
}

// redact turns the failure of a token request into a [responseError] or a
// [url.Error], without the secrets that the request carried.
func (c client) redact(err error, secrets ...string) error {
	secrets = append(secrets, c.Secret)
	if response, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		response.Body = nil // Its Error method prints the body, and a proxy's page may quote the request.
		response.ErrorCode = confidential.Redact(response.ErrorCode, secrets...)
		response.ErrorDescription = confidential.Redact(response.ErrorDescription, secrets...)
		return responseError{cause: response}
	}
	err = confidential.RedactError(err, secrets...)
	if _, ok := errors.AsType[*url.Error](err); ok {
		return err
	}
	// Package oauth2 reports a truncated or garbled response as plain text. Mark it
	// as a network failure, since it says nothing about the sign-in.
	return &url.Error{Op: "Post", URL: c.TokenURL, Err: err}
}

// isRejection reports whether the token endpoint rejected the client or the
// grant, as opposed to being busy, broken or out of reach.
func isRejection(err error) bool {
	response, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok || response.ErrorCode == "" {
		return false
	}
	status := response.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized
}

// A responseError is the token endpoint's error, worded for a person.
type responseError struct{ cause *oauth2.RetrieveError }

func (e responseError) Unwrap() error { return e.cause }

func (e responseError) Error() string {
	if e.cause.ErrorCode == "" {
		return fmt.Sprintf("the token endpoint answered HTTP %d", e.cause.Response.StatusCode)
	}
	return describe(e.cause.ErrorCode, e.cause.ErrorDescription)
}

// advice says what to do about Google's OAuth error codes.
var advice = map[string]string{
	"access_denied":         "sign in again and allow access; while the consent screen is in Testing, the account must be a test user",
	"admin_policy_enforced": "ask the Workspace administrator to trust this OAuth client",
	"deleted_client":        "make a new Desktop OAuth client at " + newClientPage,
	"invalid_client":        "the client secret file is out of date: get a new one at " + newClientPage,
}

// describe explains an OAuth error, from the token endpoint or from the redirect.
func describe(code, description string) string {
	s := "Google answered " + code
	if description != "" {
		s += " (" + description + ")"
	}
	if todo, ok := advice[code]; ok {
		s += "; " + todo
	}
	return printable.Line(s)
}
