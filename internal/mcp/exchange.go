package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// exchange posts one request and returns the result of its response.
func exchange[T any](ctx context.Context, c *Client, req *Request, p *params) (*result[T], error) {
	id := c.lastID.Add(1)
	body, size, err := c.encode(id, req, p)
	if err != nil {
		return nil, &Error{Stage: NotSent, Cause: err}
	}
	ctx, watchdog, stop := watch(ctx, c.StallTimeout, size)
	defer stop()

	resp, failure := c.post(ctx, req, &delivery{body: watchdog.watchRequest(body), unread: size})
	if failure != nil {
		return nil, failure
	}
	defer resp.Body.Close()

	res, failure := readResult[T](c, resp, watchdog.watchReply(resp.Body), id)
	if failure == nil {
		return res, nil
	}
	cutShort := failure.Stage == Interrupted || failure.Stage == Malformed
	if cutShort && ctx.Err() != nil {
		failure = &Error{Stage: Interrupted, Cause: whyEnded(ctx)}
	}
	return nil, failure.withResponse(resp)
}

// whyEnded returns ErrStalled or the error of the caller's context.
func whyEnded(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), ErrStalled) {
		return ErrStalled
	}
	return ctx.Err()
}

// post sends a request and waits for the headers of the reply.
func (c *Client) post(ctx context.Context, req *Request, body *delivery) (*http.Response, *Error) {
	if req.Once {
		ctx = body.traced(ctx)
	}
	r, err := c.newRequest(ctx, req, body)
	if err != nil {
		return nil, &Error{Stage: NotSent, Cause: err}
	}
	resp, err := c.do(r)
	if err == nil {
		return resp, nil
	}
	notSent := body.withdraw()
	if ctx.Err() != nil {
		err = whyEnded(ctx) // The round trip may still be under way.
	} else if body.turnedAway(err) {
		notSent = true
	}
	if notSent {
		return nil, &Error{Stage: NotSent, Cause: err}
	}
	return nil, &Error{Stage: Interrupted, Cause: err}
}

// do is c.HTTP.Do, except that it returns as soon as the context ends. Do
// does not: an oauth2 transport refreshes its token without regard to it.
func (c *Client) do(r *http.Request) (*http.Response, error) {
	type outcome struct {
		resp *http.Response
		err  error
	}
	ctx, done := r.Context(), make(chan outcome)
	go func() {
		resp, err := c.HTTP.Do(r)
		select {
		case done <- outcome{resp: resp, err: err}:
		case <-ctx.Done():
			if err == nil {
				resp.Body.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.resp, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func readResult[T any](c *Client, resp *http.Response, body io.Reader, id int64) (*result[T], *Error) {
	if resp.ContentLength > c.MaxReplyBytes {
		return nil, c.readFailure(errOverLimit)
	}
	buf := newBuffer(body, resp.ContentLength, c.MaxReplyBytes)
	defer func() { buf.release() }()
	expect := expectation{id: id, success: resp.StatusCode/100 == 2, decoding: c.Decoding}

	if !strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		if err := buf.fillAll(); err != nil {
			return nil, c.readFailure(err)
		}
		res, failure, _ := decode[T](buf.data, expect)
		return res, failure
	}

	for data, err := range events(buf) {
		if err != nil {
			return nil, c.readFailure(err)
		}
		if res, failure, ours := decode[T](data, expect); ours {
			drain(resp)
			return res, failure
		}
	}
	return nil, malformed("the event stream ended before the response", io.ErrUnexpectedEOF)
}

func (c *Client) readFailure(err error) *Error {
	if errors.Is(err, errOverLimit) {
		return &Error{Stage: TooLarge, Message: fmt.Sprintf("the reply is over the limit of %d bytes", c.MaxReplyBytes)}
	}
	return &Error{Stage: Interrupted, Cause: err}
}

// drain gives an HTTP/1 stream a moment to end, since its connection is reused
// only then. The server is free to leave it open.
func drain(resp *http.Response) {
	if resp.ProtoMajor != 1 {
		return
	}
	giveUp := time.AfterFunc(10*time.Millisecond, func() { resp.Body.Close() })
	defer giveUp.Stop()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
}
