// Package confidential decides where a secret may be sent.
package confidential

import (
	"net"
	"net/url"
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
