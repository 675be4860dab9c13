package login

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/oauth2"
)

// A source serves tokens from the token file, and renews them there.
type source struct {
	ctx    context.Context // for its values: Token takes no context
	client client
	file   tokenFile
	scopes scopes
}

func newSource(ctx context.Context, c Config) (*source, error) {
	want := scopes(slices.Clone(c.Scopes))
	if err := want.check(); err != nil {
		return nil, err
	}
	client, err := readClient(c.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	file, err := locateTokenFile(c.TokenFile, client.ID)
	if err != nil {
		return nil, err
	}
	return &source{context.WithoutCancel(ctx), client, file, want}, nil
}

// Token implements [oauth2.TokenSource].
func (s *source) Token() (*oauth2.Token, error) {
	g, err := s.current(s.ctx)
	if err != nil {
		return nil, err
	}
	return g.token(), nil
}

// current returns the saved grant with a live access token. It goes to the file
// each time, since another process may have refreshed or signed in. Beside
// [ErrSignInRequired] it still returns what was saved.
func (s *source) current(ctx context.Context) (grant, error) {
	g, err := s.file.update(ctx, func(g grant) (grant, error) {
		switch {
		case g.RefreshToken == "":
			return g, fmt.Errorf("%w: there is no saved sign-in at %s", ErrSignInRequired, s.file.path)
		case g.token().Valid():
			return g, nil
		}
		return s.client.refresh(ctx, g)
	})
	if err != nil {
		return g, err
	}
	if missing := s.scopes.without(g.Scopes); len(missing) > 0 {
		return g, fmt.Errorf("%w: the saved sign-in does not allow %s", ErrSignInRequired, missing)
	}
	return g, nil
}
