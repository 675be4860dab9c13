package keylock

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALockHoldsBackOnlyItsOwnKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var table Table
		for _, key := range []string{"a", "b"} {
			_, err := table.Open(key).Lock(ctx)
			require.NoError(t, err)
		}
		_, err := table.Open("a").Lock(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestAHandleKnowsWhetherAnotherCameBetween(t *testing.T) {
	var table Table
	first, second := table.Open("a"), table.Open("a")
	var heldLast []bool
	for _, h := range []*Handle{first, first, second, first} {
		last, err := h.Lock(t.Context())
		require.NoError(t, err)
		heldLast = append(heldLast, last)
		h.Unlock()
	}
	assert.Equal(t, []bool{false, true, false, false}, heldLast)

	first.Close()
	second.Close()
	assert.Empty(t, table.locks)
}
