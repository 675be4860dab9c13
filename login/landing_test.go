package login

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStrayRequestsDoNotEndTheSignIn(t *testing.T) {
	c := newGoogle(t, behavior{}).config()
	c.OpenURL = func(link string) error {
		u, err := url.Parse(link)
		require.NoError(t, err)
		q := u.Query()
		for _, stray := range []string{"", "favicon.ico", "?code=x", "?state=x&code=x", "?state=x&error=access_denied", "?state=" + q.Get("state")} {
			status, body := visit(t, q.Get("redirect_uri")+stray)
			assert.Equal(t, http.StatusBadRequest, status, stray)
			assert.Contains(t, body, "still waiting", stray)
		}
		visit(t, link)
		return nil
	}
	_, err := TokenSource(t.Context(), c)
	assert.NoError(t, err)
}
