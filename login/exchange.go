package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"gmailmcp.example/gmailmcp/internal/printable"
)

// requestTimeout bounds a token request, which no caller's deadline reaches.
const requestTimeout = 30 * time.Second

func (c client) config() *oauth2.Config {
	return &oauth2.Config{
		ClientID:     c.ID,
		ClientSecret: c.Secret,
		// Without a style, oauth2 sends each failed request a second time.
		Endpoint: oauth2.Endpoint{AuthURL: c.AuthURL, TokenURL: c.TokenURL, AuthStyle: oauth2.AuthStyleInParams},
	}
}

// redeem trades the code of a sign-in, made with config, for a grant.
func (c client) redeem(ctx context.Context, config *oauth2.Config, code, verifier string) (grant, error) {
	ctx, cancel := requestContext(ctx)
	defer cancel()
	t, err := config.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return grant{}, fmt.Errorf("login: completing the sign-in: %w", c.explain(err, code, verifier))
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
	err = c.explain(err, g.RefreshToken)
	if r, ok := errors.AsType[*oauth2.RetrieveError](err); ok && r.ErrorCode == "invalid_grant" {
		return g, fmt.Errorf("%w: the saved sign-in was revoked or has expired, as it does after 7 days while the consent screen is in Testing: %w",
			ErrSignInRequired, err)
	}
	return g, fmt.Errorf("login: refreshing the token: %w", err)
}

// requestContext bounds a token request and keeps it from following redirects,
// which could carry its secrets anywhere.
func requestContext(ctx context.Context) (context.Context, context.CancelFunc) {
	hc := *oauth2.NewClient(ctx, nil) // the client in ctx, or the default
	hc.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, &hc), requestTimeout)
}

// explain turns the failure of a token request into a refusal or a network
// error, free of the secrets that the request carried.
func (c client) explain(err error, secrets ...string) error {
	if r, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		r.Body = nil // its Error prints the body, and a proxy's page may quote the request
		for _, secret := range append(secrets, c.Secret) {
			if secret != "" {
				r.ErrorDescription = strings.ReplaceAll(r.ErrorDescription, secret, "[hidden]")
			}
		}
		return refusal{r}
	}
	if _, ok := errors.AsType[*url.Error](err); ok {
		return err
	}
	// oauth2 reports a cut or garbled reply as bare text, though it is no verdict on the sign-in.
	return &url.Error{Op: "Post", URL: c.TokenURL, Err: err}
}

// A refusal is the token endpoint's error, worded for a person.
type refusal struct{ cause *oauth2.RetrieveError }

func (r refusal) Unwrap() error { return r.cause }

func (r refusal) Error() string {
	if r.cause.ErrorCode == "" {
		return fmt.Sprintf("the token endpoint answered HTTP %d", r.cause.Response.StatusCode)
	}
	return describe(r.cause.ErrorCode, r.cause.ErrorDescription)
}

// advice says what to do about Google's OAuth error codes.
var advice = map[string]string{
	"access_denied":         "sign in again and allow access; while the consent screen is in Testing, the account must be a test user",
	"admin_policy_enforced": "ask the Workspace administrator to trust this OAuth client",
	"deleted_client":        "make a new Desktop OAuth client at " + newClientPage,
	"invalid_client":        "the client secret file is out of date: get a new one at " + newClientPage,
}

// describe words an OAuth error, from the token endpoint or from the redirect.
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
