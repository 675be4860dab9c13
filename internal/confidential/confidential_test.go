package confidential

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConfidential(t *testing.T) {
	for address, want := range map[string]bool{
		"https://example.com/token":    true,
		"http://localhost:1/":          true,
		"http://[::1]:1/":              true,
		"http://127.0.0.1.example.com": false,
		"http://localhost@example.com": false,
		"file://localhost/token":       false,
		"https:token":                  false,
	} {
		assert.Equal(t, want, URL(address), address)
	}
}
