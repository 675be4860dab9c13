// Package exampletest runs the example programs in their tests.
package exampletest

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// Open returns a new made-up mailbox, from which sending needs approval, and a client of it.
func Open(t *testing.T, opts ...option.ClientOption) (*gmailmcptest.Server, *gmailmcp.Client) {
	t.Helper()
	box, err := example.OpenMailbox("", io.Discard)
	require.NoError(t, err)
	box.RequireApproval("send_message")
	t.Cleanup(box.Close)
	client, err := gmailmcp.NewClient(t.Context(), append(box.ClientOptions(), opts...)...)
	require.NoError(t, err)
	return box, client
}
