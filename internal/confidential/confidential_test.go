package confidential

import (
	"errors"
	"fmt"
	"io"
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

func TestRedactHidesASecretInBothItsForms(t *testing.T) {
	const secret = "1//refresh"
	assert.Equal(t, "[hidden] token=[hidden] me", Redact("1//refresh token=1%2F%2Frefresh me", secret, "me", ""))

	quoting := fmt.Errorf("%s: %w", secret, io.EOF)
	assert.Equal(t, errors.New("[hidden]: EOF"), RedactError(quoting, secret))
	assert.Same(t, io.EOF, RedactError(io.EOF, secret))
}
