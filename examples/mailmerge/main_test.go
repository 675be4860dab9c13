package main

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
	"gmailmcp.example/gmailmcp/gmailmcptest"
	"gmailmcp.example/gmailmcp/outbox"
	"gmailmcp.example/gmailmcp/store"
)

func TestASecondRunMailsOnlyTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, client := exampletest.Open(t, gmailmcp.WithApprover(func(context.Context, *gmailmcp.Approval) (gmailmcp.Choice, error) {
			return gmailmcp.AllowToolAlways, nil
		}))
		guests, err := readGuests("guests.csv")
		require.NoError(t, err)
		out := outbox.New(client, store.Memory())

		question := gmailmcptest.Fault{}
		box.FailNext("send_message", question, gmailmcptest.LostReply(), gmailmcptest.DailyQuota())
		require.ErrorIs(t, run(t.Context(), out, io.Discard, guests), gmailmcp.ErrDailyQuota)
		time.Sleep(24 * time.Hour)

		var printed strings.Builder
		guests = slices.Insert(guests, 1, guest{name: "Ann again", email: "ANN@example.com"})
		assert.ErrorIs(t, run(t.Context(), out, &printed, guests), outbox.ErrKeyReused)
		assert.Equal(t, `Ann Lee <ann@example.com>
  sent earlier
Ann again <ANN@example.com>
Zoë Müller <zoe@example.com>
  sent
Park, Bo <bo@example.com>
  sent
`, printed.String())
		require.Len(t, box.Sent(), 3)
		assert.Contains(t, box.Sent()[1].PlaintextBody, "Dear Zoë Müller,")
	})
}
