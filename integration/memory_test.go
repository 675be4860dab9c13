package integration_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

func TestInMemory(t *testing.T) {
	box := gmailmcptest.NewServer()
	defer box.Close()
	box.AddMessage(gmailmcp.Message{Sender: "ann@example.com", Subject: "Plans", Date: time.Now()})
	box.RequireApproval("search_threads", "get_thread", "get_message", "send_message", "reply", "forward") // as a real account does

	allowOnce := func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) { return gmailmcp.AllowOnce, nil }
	client, err := gmailmcp.NewClient(t.Context(), append(box.ClientOptions(), gmailmcp.WithApprover(allowOnce))...)
	require.NoError(t, err)
	runSuite(t, endpoint{Client: client, account: gmailmcptest.Account})
}
