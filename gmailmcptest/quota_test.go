package gmailmcptest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp"
)

func TestBothQuotasAreEnforced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		box, c := open(t)
		box.EnforceQuota(1400, 45)
		search := func() error { return errOf(c.SearchThreads(t.Context(), nil)) }
		require.NoError(t, search())
		require.NoError(t, search())
		assert.ErrorIs(t, search(), gmailmcp.ErrRateLimited)
		<-time.After(time.Minute)
		require.NoError(t, search())
		assert.ErrorIs(t, search(), gmailmcp.ErrDailyQuota, "the refused call counted too")
		<-time.After(8 * time.Hour)
		assert.NoError(t, search())
	})
}
