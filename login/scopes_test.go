package login

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSavedScopes(t *testing.T) {
	const email = scopePrefix + "userinfo.email"
	for name, tc := range map[string]struct {
		first, second, want scopes
		signIns             int
	}{
		"modify serves readonly":   {scopes{scopeModify}, scopes{scopeReadonly, scopeSend}, scopes{scopeModify}, 1},
		"full serves modify":       {scopes{scopeFull}, nil, scopes{scopeFull}, 1},
		"long name serves short":   {scopes{email}, scopes{"email"}, scopes{email}, 1},
		"readonly grows to modify": {scopes{scopeReadonly}, nil, scopes{scopeModify}, 2},
		"earlier scopes are kept":  {scopes{scopeFull}, scopes{scopeSettings}, scopes{scopeSettings, scopeFull}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGoogle(t, behavior{})
			c := g.signedIn(tc.first...)
			c.Scopes = tc.second
			_, err := TokenSource(t.Context(), c)
			require.NoError(t, err)
			assert.Equal(t, tc.want, saved(t, c.TokenFile).Scopes)
			assert.Equal(t, tc.signIns, g.counts().signIns)
		})
	}
}

func TestUntickedEarlierScopeIsNamed(t *testing.T) {
	g := newGoogle(t, behavior{})
	c := g.signedIn(scopeSettings)
	g.behave(behavior{untick: scopeSettings})
	var output strings.Builder
	c.Scopes, c.Output = nil, &output
	_, err := TokenSource(t.Context(), c)
	require.NoError(t, err)
	assert.Contains(t, output.String(), "not ticked: "+scopeSettings)
}

func TestMistakenScopes(t *testing.T) {
	for scope, want := range map[string]string{
		"":                            "not one scope",
		scopeModify + " " + scopeSend: "not one scope",
		"gmail.readonly":              "its full name, " + scopeReadonly,
		scopeMetadata:                 "is limited to it",
	} {
		c := newGoogle(t, behavior{}).config()
		c.Scopes = []string{scope}
		_, err := TokenSource(t.Context(), c)
		assert.ErrorContains(t, err, want)
	}
}
