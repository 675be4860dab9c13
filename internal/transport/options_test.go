//nolint:staticcheck // Callers still pass the deprecated options.
package transport

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/jws"
	"google.golang.org/api/option"
)

func TestAnOptionWithNoEffectIsRefusedByName(t *testing.T) {
	t.Setenv(certificatesVariable, "")
	ownClient, anonymous := option.WithHTTPClient(new(http.Client)), option.WithoutAuthentication()
	for want, opts := range map[string]options{
		"WithGRPCConn is not supported":           {withToken, option.WithGRPCConn(nil)},
		"WithGRPCDialOption is not supported":     {withToken, option.WithGRPCDialOption(nil)},
		"WithGRPCConnectionPool is not supported": {withToken, option.WithGRPCConnectionPool(2)},
		"WithAPIKey is not supported":             {option.WithAPIKey("key")},
		"WithAudiences is not supported":          {withToken, option.WithAudiences("a")},
		"ImpersonateCredentials is not supported": {withToken, option.ImpersonateCredentials("robot@example.com")},
		"WithUniverseDomain is not supported":     {withToken, option.WithUniverseDomain("example.com")},

		"WithTokenSource needs a token source":                      {option.WithTokenSource(nil)},
		"WithClientCertSource needs " + certificatesVariable:        {withToken, option.WithClientCertSource(clientCertificateSource)},
		"option.WithTokenSource and option.WithAuthCredentialsJSON": {withToken, option.WithAuthCredentialsJSON(option.ServiceAccount, nil)},

		"WithTokenSource is incompatible with option.WithHTTPClient":         {ownClient, withToken},
		"WithScopes is incompatible with option.WithHTTPClient":              {ownClient, option.WithScopes("s")},
		"WithQuotaProject is incompatible with option.WithHTTPClient":        {ownClient, option.WithQuotaProject("p")},
		"WithRequestReason is incompatible with option.WithHTTPClient":       {ownClient, option.WithRequestReason("r")},
		"WithClientCertSource is incompatible with option.WithHTTPClient":    {ownClient, option.WithClientCertSource(clientCertificateSource)},
		"WithTokenSource is incompatible with option.WithoutAuthentication":  {anonymous, withToken},
		"WithQuotaProject is incompatible with option.WithoutAuthentication": {anonymous, option.WithQuotaProject("p")},
	} {
		_, err := New(t.Context(), config, opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestOptionsReachTheRequest(t *testing.T) {
	endpoint, ways := serve(t, echo), waysToGive(goodToken)
	for want, opts := range map[string]options{
		"User-Agent: bot/2 (gzip)\r":  {withToken, option.WithUserAgent("bot/2")},
		"User-Agent: bot/3 gzip\r":    {withToken, option.WithUserAgent("bot/3 gzip")},
		"User-Agent: bot/4 (gzip)\r":  {ways["oauth2 client"], option.WithUserAgent("bot/4")},
		"User-Agent: bot/5 (gzip)\r":  {opaqueClient(goodToken), option.WithUserAgent("bot/5")},
		"X-Goog-User-Project: first":  {withToken, option.WithQuotaProject("first")},
		"X-Goog-User-Project: second": {ways["newer library"], option.WithQuotaProject("second")},
		"X-Goog-Request-Reason: why":  {withToken, option.WithRequestReason("why")},
		"Authorization: Bearer good": {
			option.WithCredentials(&google.Credentials{TokenSource: goodToken}),
			option.WithScopes("s"),
			option.WithUniverseDomain("googleapis.com"),
			option.WithHTTPClient(nil),
		},
	} {
		assert.Contains(t, mustCall(t, connect(t, config, append(opts, endpoint)...)), want)
	}
	assert.NotContains(t, mustCall(t, connect(t, config, endpoint, option.WithoutAuthentication())), "Authorization")
}

// serviceAccountKey returns a key whose token server grants, as the token, the scope that it is asked for.
func serviceAccountKey(t *testing.T) []byte {
	t.Helper()
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if claims, err := jws.Decode(r.FormValue("assertion")); assert.NoError(t, err) {
			fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`, claims.Scope)
		}
	}))
	t.Cleanup(tokens.Close)
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	key, err := json.Marshal(map[string]string{
		"type":         "service_account",
		"client_email": "robot@example.com",
		"token_uri":    tokens.URL,
		"private_key":  string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	})
	require.NoError(t, err)
	return key
}

func TestEveryFormOfKeyGetsTheScopesAndLogsNoToken(t *testing.T) {
	key, file := serviceAccountKey(t), filepath.Join(t.TempDir(), "key.json")
	require.NoError(t, os.WriteFile(file, key, 0o600))
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	endpoint := serve(t, echo)
	for _, credentials := range []option.ClientOption{
		option.WithAuthCredentialsJSON(option.ServiceAccount, key),
		option.WithAuthCredentialsFile(option.ServiceAccount, file),
		option.WithServiceAccountFile(file),
		option.WithCredentialsJSON(key),
		option.WithCredentialsFile(file),
	} {
		conn := connect(t, config, endpoint, credentials, option.WithLogger(logger))
		assert.Same(t, logger, conn.Logger)
		assert.Contains(t, mustCall(t, conn), "Bearer default-scope")
		assert.Contains(t, mustCall(t, connect(t, config, endpoint, credentials, option.WithScopes("own-scope"))), "Bearer own-scope")
	}
	assert.Empty(t, log.String())
}
