package hook

import "context"

type (
	guardKey struct{}
	sentKey  struct{}
)

// AsGuard returns a context for reads that guard a write, and whose results never
// reach the user's code. WithTools does not have to name their tools.
func AsGuard(ctx context.Context) context.Context {
	return context.WithValue(ctx, guardKey{}, true)
}

// IsGuard reports whether the context comes from [AsGuard].
func IsGuard(ctx context.Context) bool { return ctx.Value(guardKey{}) != nil }

// OnSent returns a context that gives note the id of each mail that is sent under
// it. note must be safe for concurrent use, and may get an id twice.
func OnSent(ctx context.Context, note func(messageID string)) context.Context {
	return context.WithValue(ctx, sentKey{}, note)
}

// Sent calls the function that [OnSent] put in the context, if there is one.
func Sent(ctx context.Context, messageID string) {
	if note, ok := ctx.Value(sentKey{}).(func(string)); ok && messageID != "" {
		note(messageID)
	}
}
