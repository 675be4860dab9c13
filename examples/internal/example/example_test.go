package example

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
)

func TestLiveAndMailRuleEachOtherOut(t *testing.T) {
	*Live, *mailFile = true, "mail.mbox"
	t.Cleanup(func() { *Live, *mailFile = false, "" })

	_, err := account(t.Context(), gmailmcp.ScopeModify)
	assert.ErrorContains(t, err, "not both")
}
