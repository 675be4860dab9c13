package mcp

import (
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A slowLink passes some bytes each second, until its context ends.
type slowLink struct {
	ctx       context.Context
	r         io.Reader
	perSecond int
}

func (l slowLink) Read(p []byte) (int, error) {
	select {
	case <-time.After(time.Second):
		return l.r.Read(p[:min(len(p), l.perSecond)])
	case <-l.ctx.Done():
		return 0, l.ctx.Err()
	}
}

// overSlowLink returns a client with a StallTimeout of a minute.
func overSlowLink(perSecond int, contentType, reply string) *Client {
	c := inMemory(func(r *http.Request) (*http.Response, error) {
		if _, err := io.ReadAll(slowLink{ctx: r.Context(), r: r.Body, perSecond: max(perSecond, 1000)}); err != nil {
			return nil, err
		}
		return response(200, contentType, slowLink{ctx: r.Context(), r: strings.NewReader(reply), perSecond: perSecond}), nil
	})
	c.StallTimeout = time.Minute
	return c
}

func TestALargeExchangeOnASlowLinkFinishes(t *testing.T) {
	const size = 10 << 20
	synctest.Test(t, func(t *testing.T) {
		for contentType, reply := range map[string]string{asJSON: withBody(size), asStream: "data: " + withBody(size)} {
			start := time.Now()
			got, err := send(t.Context(), overSlowLink(8<<10, contentType, reply), withBody(size))
			require.NoError(t, err)
			assert.Len(t, got.Body, size)
			assert.Greater(t, time.Since(start), 40*time.Minute)
		}
	})
}

func TestAReplyThatDripsStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, contentType := range []string{asJSON, asStream} {
			start := time.Now()
			failure := failureOf(t, overSlowLink(100, contentType, withBody(1<<20)), "{}")
			assert.Equal(t, time.Minute, time.Since(start))
			assert.Equal(t, Interrupted, failure.Stage)
			assert.Same(t, ErrStalled, failure.Cause)
		}
	})
}

func TestALargeRequestGetsTimeToLeaveTheSystemsBuffers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := inMemory(func(r *http.Request) (*http.Response, error) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		silent.StallTimeout = time.Minute
		start := time.Now()
		failure := failureOf(t, silent, withBody(10*slowUpload))
		assert.Equal(t, time.Minute+10*time.Second, time.Since(start))
		assert.Equal(t, &Error{Stage: Interrupted, Cause: ErrStalled}, failure)
	})
}

func TestTheCallersDeadlineIsNoStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, timeout := range []time.Duration{0, time.Hour, math.MaxInt64} {
			c := overSlowLink(1, asJSON, withBody(1<<20))
			c.StallTimeout = timeout
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Minute)
			_, err := send(ctx, c, withBody(slowUpload))
			cancel()
			assert.EqualError(t, err, context.DeadlineExceeded.Error())
		}
	})
}
