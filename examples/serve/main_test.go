package main

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestOnlyTheGivenTokenOpensTheMailbox(t *testing.T) {
	server := httptest.NewServer(withToken(gmailmcptest.NewServer(), "secret"))
	defer server.Close()
	listLabels := func(token string) error {
		tokens := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
		client, err := gmailmcp.NewClient(t.Context(), option.WithEndpoint(server.URL), option.WithTokenSource(tokens))
		require.NoError(t, err)
		_, err = client.ListLabels(t.Context())
		return err
	}

	assert.NoError(t, listLabels("secret"))
	assert.ErrorIs(t, listLabels(gmailmcptest.Token), gmailmcp.ErrUnauthenticated)
}
