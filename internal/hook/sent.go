package hook

import "context"

type sentKey struct{}

// OnSent returns a context that gives note the id of each mail that an outbox
// returns under it. note must be safe for concurrent use, and may get an id twice.
func OnSent(ctx context.Context, note func(messageID string)) context.Context {
	return context.WithValue(ctx, sentKey{}, note)
}

// Sent calls the function that [OnSent] put in the context, if there is one.
func Sent(ctx context.Context, messageID string) {
	if note, ok := ctx.Value(sentKey{}).(func(string)); ok && messageID != "" {
		note(messageID)
	}
}
