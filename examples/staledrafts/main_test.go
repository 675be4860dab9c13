package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"gmailmcp.example/gmailmcp/examples/internal/exampletest"
)

func TestADraftOfUnknownDateIsNotStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock starts on 2000-01-01.
		_, client := exampletest.Open(t)
		var out strings.Builder
		require.NoError(t, run(t.Context(), client, &out, time.Now().AddDate(0, 0, -30)))
		assert.Equal(t, `1999-11-17  Holiday plans (to bo@example.com)
1999-06-15  Letter to the landlord (to bo@example.com)
2 of 60 drafts are stale; 1 of unknown date
`, out.String())
	})
}
