// Package confidential decides where a secret may be sent, and keeps it out of errors.
package confidential

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// URL reports whether what is sent to address stays out of others' sight:
// whether it is https, or http on loopback.
func URL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && loopback
}

// Token returns the token that a request carries, or "".
func Token(r *http.Request) string {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return token
}

// minSecretBytes leaves out placeholders, which would match ordinary words.
const minSecretBytes = 8

// Redact hides each secret in text, both as it is and as a form or URL encodes it.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecretBytes {
			text = strings.NewReplacer(secret, "[hidden]", url.QueryEscape(secret), "[hidden]").Replace(text)
		}
	}
	return text
}

// RedactError returns err, unless its text holds a secret. It then returns only
// the redacted text, since the errors that err wraps may hold the secret too.
func RedactError(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	if redacted := Redact(err.Error(), secrets...); redacted != err.Error() {
		return errors.New(redacted)
	}
	return err
}
