package mcp

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrStalled is the cause of an attempt that made too little progress. It does
// not match [context.DeadlineExceeded], which would pass for the caller's own.
var ErrStalled = errors.New("the attempt timed out with too little progress")

const (
	// minProgress is how many bytes must move within each StallTimeout.
	minProgress = 16 << 10
	// slowUpload is the speed, in bytes a second, that a request is given extra
	// time for. Its last megabytes drain from the system's buffers unseen.
	slowUpload = 128 << 10
)

// A watchdog cancels an attempt that stalls.
type watchdog struct {
	timer          *time.Timer // nil if there is no timeout
	request, reply time.Duration
}

// watch returns a context that ends with ErrStalled, and a function to end it sooner.
func watch(ctx context.Context, timeout time.Duration, requestBytes int) (context.Context, *watchdog, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{request: timeout + time.Duration(requestBytes/slowUpload)*time.Second, reply: timeout}
	if timeout <= 0 || w.request < timeout { // The sum overflows for a timeout that means "never".
		return ctx, w, func() { cancel(nil) }
	}
	w.timer = time.AfterFunc(w.request, func() { cancel(ErrStalled) })
	return ctx, w, func() {
		w.timer.Stop()
		cancel(nil)
	}
}

func (w *watchdog) watchRequest(r io.Reader) io.Reader {
	return &progressReader{r: r, timer: w.timer, timeout: w.request}
}

func (w *watchdog) watchReply(r io.Reader) io.Reader {
	return &progressReader{r: r, timer: w.timer, timeout: w.reply}
}

// A progressReader restarts a timer after each minProgress bytes.
type progressReader struct {
	r       io.Reader
	timer   *time.Timer
	timeout time.Duration
	moved   int
}

func (p *progressReader) Read(b []byte) (int, error) {
	n, err := p.r.Read(b)
	p.moved += n
	if p.moved >= minProgress && p.timer != nil {
		p.moved = 0
		p.timer.Reset(p.timeout)
	}
	return n, err
}
