package mailtext

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
)

// unwrap returns where link leads if a mail gateway wrapped it, and otherwise link.
func unwrap(link string) string {
	const maxWrappers = 4 // Each gateway on a mail's way may add its own.
	for range maxWrappers {
		target := wrappedTarget(link)
		scheme, _, _ := strings.Cut(target, "://")
		isWebLink := scheme != target && (scheme == "https" || scheme == "http")
		if !isWebLink || strings.ContainsFunc(target, endsLink) {
			break
		}
		link = target
	}
	return link
}

// wrappedTarget returns what Microsoft's Safe Links or Proofpoint's URL Defense
// holds, or "" for any other link.
func wrappedTarget(link string) string {
	if !strings.Contains(link, "safelinks.") && !strings.Contains(link, "urldefense.") {
		return ""
	}
	host := hostOf(link)
	isDefense := host == "urldefense.com" || host == "urldefense.us" || host == "urldefense.proofpoint.com"
	_, path, _ := strings.Cut(link, host)
	switch {
	case strings.HasSuffix(host, ".safelinks.protection.outlook.com"), strings.HasSuffix(host, ".safelinks.protection.office365.us"):
		return parameter(path, "url")
	case isDefense && strings.HasPrefix(path, "/v2/url?"):
		target, _ := url.PathUnescape(defenseEscapes.Replace(parameter(path, "u"))) // "" on an error
		return target
	case isDefense && strings.HasPrefix(path, "/v3/__"):
		return defendedTarget(strings.TrimPrefix(path, "/v3/__"))
	}
	return ""
}

var defenseEscapes = strings.NewReplacer("-", "%", "_", "/")

// parameter returns the value of name in the query of path, if it has just one.
func parameter(path, name string) string {
	_, query, _ := strings.Cut(path, "?")
	values, err := url.ParseQuery(query)
	if err != nil || len(values[name]) != 1 {
		return ""
	}
	return values.Get(name)
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

var stars = regexp.MustCompile(`\*(\*[\w-])?`)

// defendedTarget reads version 3 of URL Defense: the target, "__;", and in
// base64 the characters that were taken out of it. In the target, "*" stands
// for one of them, "**A" for two, "**B" for three, and so on.
func defendedTarget(wrapped string) string {
	target, rest, found := strings.Cut(wrapped, "__;")
	encoded, _, _ := strings.Cut(rest, "!")
	taken, err := base64.RawURLEncoding.DecodeString(encoded)
	if !found || err != nil {
		return ""
	}
	isComplete := true
	target = stars.ReplaceAllStringFunc(target, func(star string) string {
		n := 1
		if len(star) > 1 {
			n = 2 + strings.IndexByte(base64Digits, star[2])
		}
		if n > len(taken) {
			isComplete = false
			return ""
		}
		characters := taken[:n]
		taken = taken[n:]
		return string(characters)
	})
	if !isComplete {
		return ""
	}
	return target
}
