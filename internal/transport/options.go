package transport

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/api/option"
)

// A kind is one of Google's options. An option is opaque, but each of Google's
// constructors returns a type of its own.
type kind struct {
	name string
	typ  reflect.Type
}

func kindOf(name string, sample option.ClientOption) kind {
	return kind{name: "option." + name, typ: reflect.TypeOf(sample)}
}

var (
	httpClient        = kindOf("WithHTTPClient", option.WithHTTPClient(nil))
	userAgent         = kindOf("WithUserAgent", option.WithUserAgent(""))
	scopes            = kindOf("WithScopes", option.WithScopes())
	quotaProject      = kindOf("WithQuotaProject", option.WithQuotaProject(""))
	requestReason     = kindOf("WithRequestReason", option.WithRequestReason(""))
	clientCertificate = kindOf("WithClientCertSource", option.WithClientCertSource(nil))
	universeDomain    = kindOf("WithUniverseDomain", option.WithUniverseDomain(""))
	telemetryDisabled = kindOf("WithTelemetryDisabled", option.WithTelemetryDisabled())
	noAuthentication  = kindOf("WithoutAuthentication", option.WithoutAuthentication())
	apiKey            = kindOf("WithAPIKey", option.WithAPIKey(""))
)

//nolint:staticcheck // Callers still pass the deprecated options.
var credentials = []kind{
	kindOf("WithTokenSource", option.WithTokenSource(nil)),
	kindOf("WithCredentials", option.WithCredentials(nil)),
	kindOf("WithAuthCredentials", option.WithAuthCredentials(nil)),
	kindOf("WithAuthCredentialsFile", option.WithAuthCredentialsFile("", "")),
	kindOf("WithAuthCredentialsJSON", option.WithAuthCredentialsJSON("", nil)),
	kindOf("WithCredentialsFile", option.WithCredentialsFile("")),
	kindOf("WithCredentialsJSON", option.WithCredentialsJSON(nil)),
	apiKey,
}

// unsupported lists the options that cannot work with this endpoint.
//
//nolint:staticcheck // Callers still pass the deprecated options.
var unsupported = []struct {
	kinds  []kind
	reason string
}{
	{
		kinds: []kind{
			kindOf("WithGRPCConn", option.WithGRPCConn(nil)),
			kindOf("WithGRPCDialOption", option.WithGRPCDialOption(nil)),
			kindOf("WithGRPCConnectionPool", option.WithGRPCConnectionPool(0)),
		},
		reason: "the endpoint speaks HTTP, not gRPC",
	},
	{
		kinds: []kind{
			apiKey,
			kindOf("WithAudiences", option.WithAudiences()),
			kindOf("ImpersonateCredentials", option.ImpersonateCredentials("")),
		},
		reason: "it cannot act as a mailbox's user; give that user's token to option.WithTokenSource",
	},
}

// conflicts lists the options that Google's transport would ignore beside another.
// WithScopes beside a ready token is left out: the token keeps its own scopes,
// and programs written for Google's libraries often give both.
var conflicts = []struct {
	ignored, beside []kind
	advice          string
}{
	{
		ignored: slices.Concat(credentials, []kind{scopes, quotaProject, requestReason, clientCertificate}),
		beside:  []kind{httpClient},
		advice:  "that client must do all of this itself; to wrap or replace only the network, use WithMiddleware",
	},
	{
		ignored: slices.Concat(credentials, []kind{scopes, quotaProject}),
		beside:  []kind{noAuthentication},
		advice:  "leave one out",
	},
}

// options is a list of Google's options, and of the library's own.
type options []option.ClientOption

// validate refuses, by name, an option that would have no effect.
func (o options) validate() error {
	if names := o.names(credentials); len(names) > 1 {
		return fmt.Errorf("multiple credential options: %s; give one", strings.Join(names, " and "))
	}
	for _, u := range unsupported {
		if names := o.names(u.kinds); len(names) > 0 {
			return fmt.Errorf("%s is not supported: %s", names[0], u.reason)
		}
	}
	for _, c := range conflicts {
		ignored, beside := o.names(c.ignored), o.names(c.beside)
		if len(ignored) > 0 && len(beside) > 0 {
			return fmt.Errorf("%s is incompatible with %s: %s", ignored[0], beside[0], c.advice)
		}
	}
	if slices.Contains(o, option.WithTokenSource(nil)) { // Google would fall back on the machine's own credentials.
		return errors.New("option.WithTokenSource needs a token source, not nil")
	}
	for _, domain := range o.only(universeDomain) {
		if domain != option.WithUniverseDomain("googleapis.com") {
			return fmt.Errorf("%s is not supported: the endpoint is in googleapis.com only", universeDomain.name)
		}
	}
	if o.has(clientCertificate) && !certificatesEnabled() {
		return fmt.Errorf("%s needs %s=true in the environment, as in Google's libraries", clientCertificate.name, certificatesVariable)
	}
	return nil
}

const certificatesVariable = "GOOGLE_API_USE_CLIENT_CERTIFICATE"

func certificatesEnabled() bool { return strings.EqualFold(os.Getenv(certificatesVariable), "true") }

func (k kind) matches(opt option.ClientOption) bool { return reflect.TypeOf(opt) == k.typ }

func (o options) has(k kind) bool { return slices.ContainsFunc(o, k.matches) }

// only returns the options of one kind.
func (o options) only(k kind) options {
	return slices.DeleteFunc(slices.Clone(o), func(opt option.ClientOption) bool { return !k.matches(opt) })
}

// names returns the names of the kinds that o has.
func (o options) names(kinds []kind) []string {
	var names []string
	for _, k := range kinds {
		if o.has(k) {
			names = append(names, k.name)
		}
	}
	return names
}

// withoutNilClient drops WithHTTPClient(nil), which to Google means no client.
func (o options) withoutNilClient() options {
	return slices.DeleteFunc(slices.Clone(o), func(opt option.ClientOption) bool { return opt == option.WithHTTPClient(nil) })
}
