package hook

import "context"

type inHandKey struct{}

// InHand names the message that a watcher has given to its handler.
type InHand struct{ ThreadID, MessageID string }

// WithInHand returns the context of the handler that has m.
func WithInHand(ctx context.Context, m InHand) context.Context {
	return context.WithValue(ctx, inHandKey{}, m)
}

// InHandOf returns the zero value outside a watcher's handler.
func InHandOf(ctx context.Context) InHand {
	m, _ := ctx.Value(inHandKey{}).(InHand)
	return m
}
