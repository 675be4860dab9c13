// Package hook lets a job of this module, such as a watcher, steer the calls that
// it makes on a client which other code uses too. Each hook travels in a context.
package hook

import "context"

type (
	meterKey   struct{}
	threadsKey struct{}
	addsKey    struct{}
)

// A Meter is called before each attempt of a call, with the daily requests that
// it costs. Its error ends the call, unsent. It must be safe for concurrent use.
type Meter func(ctx context.Context, requests int) error

// WithMeter returns a context whose calls are charged to m.
func WithMeter(ctx context.Context, m Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Charge calls the context's meter, if it has one.
func Charge(ctx context.Context, requests int) error {
	if m, ok := ctx.Value(meterKey{}).(Meter); ok {
		return m(ctx, requests)
	}
	return nil
}

// Threads chooses the threads whose messages Client.Messages checks. The zero
// value chooses all that the search finds.
type Threads struct {
	// Only is the id of one thread to check, with no search.
	Only string
	// Skip sees each thread that the search finds, on the loop's goroutine, and
	// reports whether to leave it unchecked. The count is zero if it is unknown.
	Skip func(id string, messageCount int) bool
}

// WithThreads returns a context in which Client.Messages follows t.
func WithThreads(ctx context.Context, t Threads) context.Context {
	return context.WithValue(ctx, threadsKey{}, t)
}

// ThreadsOf returns the context's choice of threads.
func ThreadsOf(ctx context.Context) Threads {
	t, _ := ctx.Value(threadsKey{}).(Threads)
	return t
}

// WithAddedRecipients returns a context in which the To and Cc of a reply draft
// are added to the recipients that the client chooses, and do not replace them.
func WithAddedRecipients(ctx context.Context) context.Context {
	return context.WithValue(ctx, addsKey{}, true)
}

// AddsRecipients reports whether ctx comes from [WithAddedRecipients].
func AddsRecipients(ctx context.Context) bool { return ctx.Value(addsKey{}) != nil }
