//go:build live

package integration_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/login"
)

func TestLive(t *testing.T) {
	secret, account := os.Getenv("GMAILMCP_SECRET"), os.Getenv("GMAILMCP_WRITE_AS")
	require.NotEmpty(t, secret, "set GMAILMCP_SECRET to the full path of the OAuth client's file")
	tokens, err := login.TokenSource(t.Context(), login.Config{ClientSecretFile: secret})
	require.NoError(t, err)
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0) // go test gives a test no standard input
	require.NoError(t, err, "approvals need a terminal")
	defer terminal.Close()

	opts := []option.ClientOption{option.WithTokenSource(tokens), gmailmcp.WithApprover(gmailmcp.TerminalApprover(terminal, terminal))}
	client, err := gmailmcp.NewClient(t.Context(), opts...)
	require.NoError(t, err)
	runSuite(t, endpoint{Client: client, account: account})
}
