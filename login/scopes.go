package login

import (
	"fmt"
	"slices"
	"strings"
)

const (
	scopePrefix   = "https://www.googleapis.com/auth/"
	scopeFull     = "https://mail.google.com/"
	scopeModify   = scopePrefix + "gmail.modify"
	scopeReadonly = scopePrefix + "gmail.readonly"
	scopeCompose  = scopePrefix + "gmail.compose"
	scopeSend     = scopePrefix + "gmail.send"
	scopeLabels   = scopePrefix + "gmail.labels"
	scopeMetadata = scopePrefix + "gmail.metadata"
)

// implied lists what a granted scope allows beyond itself. No scope implies the
// settings scopes: not even full access can create a filter.
var implied = map[string]scopes{
	scopeFull:    {scopeModify, scopeReadonly, scopeCompose, scopeSend, scopeLabels},
	scopeModify:  {scopeReadonly, scopeCompose, scopeSend, scopeLabels},
	scopeCompose: {scopeSend},

	// Google takes these by their short names and reports them by their long ones.
	scopePrefix + "userinfo.email":   {"email"},
	scopePrefix + "userinfo.profile": {"profile"},
}

type scopes []string

func (s scopes) String() string { return strings.Join(s, ", ") }

// without returns the scopes of s that granted does not allow.
func (s scopes) without(granted scopes) scopes {
	return slices.DeleteFunc(slices.Clone(s), granted.allows)
}

func (s scopes) allows(scope string) bool {
	return slices.ContainsFunc(s, func(held string) bool {
		return held == scope || slices.Contains(implied[held], scope)
	})
}

// validate catches mistakes that would otherwise surface only in the browser, or
// in calls long after the sign-in.
func (s scopes) validate() error {
	for _, scope := range s {
		switch {
		case scope == "" || strings.ContainsAny(scope, ", \t\r\n"):
			return fmt.Errorf("login: %q is not one scope: give each its own element of Config.Scopes", scope)
		case strings.HasPrefix(scope, "gmail."):
			return fmt.Errorf("login: scope %q needs its full name, %s", scope, scopePrefix+scope)
		case scope == scopeMetadata:
			return fmt.Errorf("login: a token that holds %s is limited to it, whatever else it holds: ask for %s", scope, scopeReadonly)
		}
	}
	return nil
}
