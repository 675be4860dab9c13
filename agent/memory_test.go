package agent

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"gmailmcp.example/gmailmcp"
)

func TestMemoryForgetsTheOldestIDs(t *testing.T) {
	m := newMemory()
	for i := range maxRemembered {
		id := strconv.Itoa(i)
		m.markShown(&gmailmcp.Thread{ID: id, MessageCount: 1, Messages: []*gmailmcp.Message{{ID: id}}}, time.Now())
	}
	assert.Equal(t, maxRemembered, m.targets.Len())
	assert.False(t, m.targets.Contains("0"))
	assert.True(t, m.targets.Contains(strconv.Itoa(maxRemembered-1)))
}
