package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"
)

// exchange posts one request and returns the result of its response.
func exchange[T any](ctx context.Context, c *Client, req *Request, p *params) (*result[T], error) {
	id := c.lastID.Add(1)
	r, err := c.newRequest(ctx, id, req, p)
	if err != nil {
		return nil, &Error{Stage: NotSent, Cause: err}
	}
	resp, err := c.post(r)
	if err != nil {
		if body, ok := r.Body.(*onceBody); ok && body.withdraw() {
			return nil, &Error{Stage: NotSent, Cause: err}
		}
		return nil, &Error{Stage: Interrupted, Cause: err}
	}
	defer resp.Body.Close()

	res, failure := readResult[T](c, resp, id)
	if failure != nil {
		if failure.Stage == Malformed && ctx.Err() != nil { // Our hanging up may be what ended it.
			failure = readFailure(ctx.Err())
		}
		return nil, failure.finish(resp)
	}
	return res, nil
}

// post is c.HTTP.Do, except that it returns as soon as the context ends. Do
// does not: an oauth2 transport refreshes its token without regard to it.
func (c *Client) post(r *http.Request) (*http.Response, error) {
	type outcome struct {
		resp *http.Response
		err  error
	}
	ctx, done := r.Context(), make(chan outcome)
	go func() {
		resp, err := c.HTTP.Do(r)
		select {
		case done <- outcome{resp, err}:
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

func readResult[T any](c *Client, resp *http.Response, id int64) (*result[T], *Error) {
	if resp.ContentLength > c.MaxReplyBytes {
		return nil, &Error{Stage: TooLarge}
	}
	buf := newBuffer(resp.Body, resp.ContentLength, int(c.lastLarge.Load()), c.MaxReplyBytes)
	defer func() {
		if len(buf.data) > minBlock {
			c.lastLarge.Store(int64(len(buf.data)))
		}
		buf.release()
	}()
	expect := expectation{id: id, success: resp.StatusCode/100 == 2, decoding: c.Decoding}

	if !strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		if err := buf.fillAll(); err != nil {
			return nil, readFailure(err)
		}
		res, failure, _ := decode[T](buf.data, expect)
		return res, failure
	}

	for data, err := range events(buf) {
		if err != nil {
			return nil, readFailure(err)
		}
		if res, failure, ours := decode[T](data, expect); ours {
			drain(resp)
			return res, failure
		}
	}
	return nil, malformed("the event stream ended before the response", io.ErrUnexpectedEOF)
}

func readFailure(err error) *Error {
	if errors.Is(err, errOverLimit) {
		return &Error{Stage: TooLarge}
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
