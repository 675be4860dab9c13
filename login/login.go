// Package login signs a person in to Google through the browser, and keeps the
// result in a token file so that later runs need nobody.
//
// It suits programs that run on a person's own machine or server with a Desktop
// OAuth client. The sign-in redirects to a loopback address and uses PKCE. On a
// machine with no browser, the person opens the link elsewhere and pastes the
// address that the browser ends on.
//
// The token file is readable by its owner alone and is replaced atomically.
// Any number of processes can share it.
package login

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/oauth2"
)

// ErrSignInRequired means that a person has to sign in: there is no saved
// sign-in, Google no longer accepts it, or it lacks a scope.
var ErrSignInRequired = errors.New("login: sign-in required")

// Config says who asks for what. Only ClientSecretFile is required.
type Config struct {
	// ClientSecretFile is the JSON that Google's console downloads for a
	// Desktop OAuth client.
	ClientSecretFile string

	// TokenFile holds the sign-in of one account. The default is
	// gmailmcp/<client id>.json under [os.UserConfigDir]. A sign-in needs to write
	// to its directory. A refresh that cannot be saved is kept in memory.
	TokenFile string

	// Scopes are full scope URLs. The default is gmail.modify. A saved sign-in
	// with a broader scope serves a narrower one.
	Scopes []string

	// OpenURL shows the sign-in page, and returns without waiting for the
	// person. The default opens the browser and prints the URL.
	//
	// If it fails, the person is asked to open the URL elsewhere and paste the
	// result. A program that nobody attends returns [ErrSignInRequired], which
	// ends the sign-in at once.
	OpenURL func(url string) error

	// Input supplies the pasted address. The default is [os.Stdin]. It is read
	// only if OpenURL fails, and never past the line asked for. A read is left
	// pending only when the context ends at the prompt.
	Input io.Reader

	// Output receives instructions for the person, and a notice if a refresh
	// cannot be saved. The default is [os.Stderr].
	Output io.Writer
}

// TokenSource returns the tokens of the saved sign-in. If that is missing,
// revoked, expired or short of a scope, it first has the person sign in, and
// waits for them until ctx ends.
//
// It starts with a refresh, since Google may have withdrawn the stored access
// token. If Google gives no answer within five seconds, that token is used until
// it expires. Given to option.WithTokenSource, the source also replaces a token
// that the endpoint rejects later.
//
// The source outlives ctx and is safe for concurrent use. It never starts a
// sign-in of its own: when one is needed, its error matches [ErrSignInRequired],
// and it recovers once any process has signed in to the same file. A refusal by
// Google wraps an [*oauth2.RetrieveError], and any other failure to get its
// answer a [*net/url.Error].
//
// An [oauth2.HTTPClient] value in ctx sets the HTTP client for token requests.
func TokenSource(ctx context.Context, c Config) (oauth2.TokenSource, error) {
	c.setDefaults()
	s, err := newSource(ctx, c)
	if err != nil {
		return nil, err
	}
	g, err := s.current(ctx, s.refreshAtStart)
	if errors.Is(err, ErrSignInRequired) {
		g, err = newSignIn(c, s, g.Scopes).run(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	s.inUse = g
	return s, nil
}

func (c *Config) setDefaults() {
	if len(c.Scopes) == 0 {
		c.Scopes = []string{scopeModify}
	}
	if c.Input == nil {
		c.Input = os.Stdin
	}
	if c.Output == nil {
		c.Output = os.Stderr
	}
}
