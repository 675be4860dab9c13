package transport

import (
	"context"
	"net/http"
)

// await returns the result of f, or the context's error if that comes first.
// A result that comes too late is given to discard.
func await[T any](ctx context.Context, f func() (T, error), discard func(T)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result)
	go func() {
		value, err := f()
		select {
		case done <- result{value: value, err: err}:
		case <-ctx.Done():
			if err == nil {
				discard(value)
			}
		}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// cancelable returns when the context ends, even if the next layer ignores it,
// as one that refreshes an oauth2 token does. It costs a tenth of a small
// call's CPU, so it wraps only layers that are not our own.
type cancelable struct{ next http.RoundTripper }

func (t cancelable) RoundTrip(r *http.Request) (*http.Response, error) {
	roundTrip := func() (*http.Response, error) { return t.next.RoundTrip(r) }
	return await(r.Context(), roundTrip, func(late *http.Response) {
		if late != nil && late.Body != nil {
			late.Body.Close()
		}
	})
}
