package transport

import (
	"context"
	"errors"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"google.golang.org/api/option"
)

func failing(err error) oauth2.TokenSource {
	return tokenFunc(func() (*oauth2.Token, error) { return nil, err })
}

// answering returns middleware that stands in for the network.
func answering(network roundTripper) func(http.RoundTripper) http.RoundTripper {
	return func(http.RoundTripper) http.RoundTripper { return network }
}

func isCredentialsError(err error) bool {
	_, ok := errors.AsType[*CredentialsError](err)
	return ok
}

func TestAnErrorOfTheTokenSourceIsTaggedAndNothingIsSent(t *testing.T) {
	endpoint := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	noFile := errors.New("no saved token")
	for _, c := range []Config{config, withMiddleware(passThrough)} {
		for name, credentials := range waysToGive(failing(noFile)) {
			_, err := call(t.Context(), connect(t, c, endpoint, credentials))
			assert.True(t, isCredentialsError(err), name)
			assert.ErrorIs(t, err, noFile, name)
		}
		_, err := call(t.Context(), connect(t, c, endpoint, opaqueClient(failing(refused(400, "")))))
		assert.True(t, isCredentialsError(err))
	}
}

func TestAMissingTokenIsAnErrorNotAPanic(t *testing.T) {
	for _, source := range []oauth2.TokenSource{nil, failing(nil)} {
		_, err := call(t.Context(), connect(t, config, serve(t, echo), waysToGive(source)["oauth2 client"]))
		assert.ErrorIs(t, err, errNoToken)
	}
}

func TestAnErrorFromBelowTheCredentialsIsNotTagged(t *testing.T) {
	cut := answering(func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF })
	ways := waysToGive(goodToken)
	ways["opaque client"] = opaqueClient(goodToken)
	for name, credentials := range ways {
		_, err := call(t.Context(), connect(t, withMiddleware(cut), credentials))
		assert.Same(t, io.ErrUnexpectedEOF, errors.Unwrap(err), name)
	}
}

func TestACallEndsAtItsDeadlineWhateverIgnoresIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowToken := tokenFunc(func() (*oauth2.Token, error) {
			time.Sleep(time.Minute)
			return nil, errors.New("too late")
		})
		lateReply, lateWriter := io.Pipe()
		slowNetwork := withMiddleware(answering(func(*http.Request) (*http.Response, error) {
			time.Sleep(time.Minute)
			return &http.Response{Body: lateReply}, nil
		}))
		endpoint := option.WithEndpoint("http://localhost:1") // never dialled: no token comes
		conns := map[string]*Connection{
			"middleware":    connect(t, slowNetwork, endpoint, withToken),
			"opaque client": connect(t, config, endpoint, opaqueClient(slowToken)),
		}
		for name, credentials := range waysToGive(slowToken) {
			conns[name] = connect(t, config, endpoint, credentials)
		}

		for name, conn := range conns {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			start := time.Now()
			_, err := call(ctx, conn)
			cancel()
			assert.Equal(t, time.Second, time.Since(start), name)
			assert.ErrorIs(t, err, context.DeadlineExceeded, name)
			assert.False(t, isCredentialsError(err), name)
		}
		time.Sleep(time.Hour)
		_, err := lateWriter.Write(nil)
		require.ErrorIs(t, err, io.ErrClosedPipe, "a late reply is closed")
	})
}

func TestCredentialsOutliveTheConstructorsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	kept := refreshContext(ctx)
	cancel()
	require.NoError(t, kept.Err())
	assert.Positive(t, oauth2.NewClient(kept, nil).Timeout, "a refresh cannot hang for ever")

	own := new(http.Client)
	assert.Same(t, own, refreshContext(context.WithValue(ctx, oauth2.HTTPClient, own)).Value(oauth2.HTTPClient))
}
