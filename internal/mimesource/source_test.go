package mimesource

import (
	"encoding/base64"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseTakesTextAndEveryKindOfBase64(t *testing.T) {
	const source = "Subject: Hi\r\n\r\n???>>>?"
	for _, raw := range []string{
		source,
		base64.URLEncoding.EncodeToString([]byte(source)),
		base64.RawURLEncoding.EncodeToString([]byte(source)),
		base64.StdEncoding.EncodeToString([]byte(source)) + "\r\n",
	} {
		message, err := Parse(raw)
		require.NoError(t, err, raw)
		body, err := io.ReadAll(message.Body)
		require.NoError(t, err)
		assert.Equal(t, "Hi", message.Header.Get("Subject"))
		assert.Equal(t, "???>>>?", string(body))
	}
}

func TestParseRefusesWhatIsNotAMail(t *testing.T) {
	for _, raw := range []string{"", "@@@", "aGVsbG8"} {
		_, err := Parse(raw)
		assert.ErrorContains(t, err, "cannot be read as a mail", raw)
		assert.NotErrorIs(t, err, io.EOF)
	}
}
