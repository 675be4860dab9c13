package quota

import "context"

type bulkKey struct{}

// Bulk marks the calls made with the returned context as part of a bulk loop.
// A [Window] lets other calls go ahead of them.
func Bulk(ctx context.Context) context.Context {
	return context.WithValue(ctx, bulkKey{}, true)
}
