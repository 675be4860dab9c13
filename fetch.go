package gmailmcp

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
)

// A FetchThreadsRequest is a search whose threads are wanted whole.
type FetchThreadsRequest struct {
	// Query and IncludeTrash are as in [SearchThreadsRequest].
	Query         string
	IncludeTrash  bool
	MessageFormat MessageFormat
	// Limit is the most threads to fetch, after Skip. Zero means all.
	Limit int
	// Concurrency is how many threads are fetched, and held, at once. Zero means 8.
	Concurrency int
	// Skip names threads not to fetch, such as those that an earlier run of an
	// export wrote. It is called on the loop's goroutine, ahead of its body.
	Skip func(id string) bool
}

func (r *FetchThreadsRequest) check() *Error {
	if r.Limit < 0 || r.Concurrency < 0 {
		return invalid("Limit and Concurrency", "cannot be negative")
	}
	return checkThreadFormat(r.MessageFormat)
}

// FetchThreads yields each thread that matches, whole and in the order of the
// search. It fetches several at once, each by the cheapest call that will do.
// A thread has at least the messages that it had when its page was searched. A
// nil request means everything.
//
// An error beside a thread, of which only the ID is set, concerns that thread
// alone, and the loop may go on. An error beside nil is the last thing yielded:
// a failed page, spent quota, bad credentials, an outage, cancellation or
// [ErrWithheld].
func (c *Client) FetchThreads(ctx context.Context, req *FetchThreadsRequest) iter.Seq2[*Thread, error] {
	req = copyOf(req)
	return func(yield func(*Thread, error) bool) {
		if e := req.check(); e != nil {
			e.Tool = "get_thread"
			yield(nil, e)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		var fetches sync.WaitGroup
		defer fetches.Wait()
		defer cancel()

		var queue []chan fetched // in search order
		var outage outage
		yieldDownTo := func(n int) bool {
			for len(queue) > n {
				next := outage.watch(<-queue[0])
				if queue = queue[1:]; !yield(next.thread, next.err) || next.thread == nil {
					return false
				}
			}
			return true
		}
		for preview, err := range c.threads(ctx, req.search()).upTo(req.Limit, req.Skip) {
			result := make(chan fetched, 1)
			if queue = append(queue, result); err != nil {
				result <- fetched{nil, err}
				break
			}
			fetches.Go(func() { result <- c.fetchThread(ctx, preview, req.MessageFormat) })
			if !yieldDownTo(cmp.Or(req.Concurrency, 8) - 1) {
				return
			}
		}
		yieldDownTo(0)
	}
}

// search asks for the least that tells how to fetch each thread, or for
// previews that need no fetch if the format is as small as they are.
func (r *FetchThreadsRequest) search() SearchThreadsRequest {
	view := ThreadViewMetadataOnly
	if r.MessageFormat == FormatMinimal {
		view = ThreadViewMinimal
	}
	return SearchThreadsRequest{Query: r.Query, IncludeTrash: r.IncludeTrash, View: view}
}

type fetched struct {
	thread *Thread
	err    error
}

// An outage counts the threads in a row that the endpoint gave no answer for.
// Retrying all the others too would spend the day's requests.
type outage int

const maxUnavailableThreads = 16

func (n *outage) watch(f fetched) fetched {
	if !errors.Is(f.err, ErrUnavailable) {
		*n = 0
	} else if *n++; *n == maxUnavailableThreads {
		f.thread = nil
	}
	return f
}

func (c *Client) fetchThread(ctx context.Context, preview *Thread, format MessageFormat) fetched {
	thread, err := c.complete(ctx, preview, format)
	if e, failed := errors.AsType[*Error](err); failed && !e.pervasive && ctx.Err() == nil {
		thread = &Thread{ID: preview.ID}
	}
	return fetched{thread, err}
}

func (c *Client) complete(ctx context.Context, preview *Thread, format MessageFormat) (*Thread, error) {
	counted := preview.MessageCount > 0 && preview.MessageCount == len(preview.Messages)
	switch {
	case counted && (format == FormatMinimal || format == FormatMetadataOnly) && ctx.Err() == nil:
		return preview, nil
	case counted && preview.MessageCount == 1 && preview.Messages[0].ID != "":
		message, err := c.GetMessage(ctx, &GetMessageRequest{preview.Messages[0].ID, format})
		if err != nil {
			return nil, err
		}
		preview.Messages[0] = message
		return preview, nil
	}
	return c.GetThread(ctx, &GetThreadRequest{preview.ID, format})
}
