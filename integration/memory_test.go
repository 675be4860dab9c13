package integration_test

import (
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
	client, err := gmailmcp.NewClient(t.Context(), box.ClientOptions()...)
	require.NoError(t, err)
	runSuite(t, endpoint{client, gmailmcptest.Account})
}
