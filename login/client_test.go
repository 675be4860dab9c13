package login

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWrongClientSecretFile(t *testing.T) {
	for want, content := range map[string]string{
		"a service-account key":     `{"type": "service_account", "private_key": "sample-client-secret"}`,
		"Web application":           `{"web": {"client_id": "x", "client_secret": "sample-client-secret"}}`,
		"gcloud":                    `{"type": "authorized_user", "refresh_token": "sample-refresh-token"}`,
		"it is a token file;":       readFile(t, sampleV1),
		"some other kind":           `{"name": "x"}`,
		"not JSON":                  testSecret,
		"no client_id":              `{"installed": {}}`,
		"auth_uri is not an https":  secretJSON("", "https://example.com/token"),
		"token_uri is not an https": secretJSON("https://example.com/auth", "http://example.com/token"),
	} {
		t.Run(want, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "secret.json")
			writeFile(t, path, content)
			_, err := readClient(path)
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, "needs the JSON of a Desktop OAuth client")
			assert.NotContains(t, err.Error(), "sample-")
		})
	}
}

func TestNoClientSecretFile(t *testing.T) {
	_, err := TokenSource(t.Context(), Config{})
	assert.ErrorContains(t, err, "ClientSecretFile is not set")
	_, err = TokenSource(t.Context(), Config{ClientSecretFile: filepath.Join(t.TempDir(), "absent.json")})
	assert.ErrorIs(t, err, fs.ErrNotExist)
}
