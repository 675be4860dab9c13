//go:build live

package integration_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/login"
)

func TestLive(t *testing.T) {
	secret, account := os.Getenv("GMAILMCP_SECRET"), strings.TrimSpace(os.Getenv("GMAILMCP_WRITE_AS"))
	require.NotEmpty(t, secret, "set GMAILMCP_SECRET to the full path of the OAuth client's file")

	// Questions quote mail, so they go to the terminal and not to the output.
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	require.NoError(t, err, "approvals need a terminal")
	defer terminal.Close()
	tokens, err := login.TokenSource(t.Context(), login.Config{ClientSecretFile: secret, Input: terminal, Output: terminal})
	require.NoError(t, err)

	r := runChecks(t.Context(), t, endpoint{
		options:  []option.ClientOption{option.WithTokenSource(tokens)},
		approver: gmailmcp.TerminalApprover(terminal, terminal),
		rest:     oauth2.NewClient(t.Context(), tokens),
		account:  account,
	}, allChecks())
	fmt.Print(r)
	assert.Zero(t, len(r.named(wrong))+len(r.named(stopped)), "please paste the block above into a bug report")
}
