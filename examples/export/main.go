// Export writes each thread as a line of JSON. Run again, it goes on after a kill
// or the daily quota, and adds the threads that are new or got a reply. To look at
// old mail again, such as after labelling it, delete FILE.progress.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"regexp"
	"time"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/examples/internal/example"
	"gmailmcp.example/gmailmcp/watch"
)

func main() {
	query := flag.String("query", "", "a Gmail `search`; empty means all mail")
	path := flag.String("out", "", "the `file` to add to (default: threads.jsonl with -live, NAME.jsonl with -mail NAME)")
	example.Main(gmailmcp.ScopeReadonly, func(ctx context.Context, client *gmailmcp.Client, w io.Writer) error {
		return run(ctx, client, w, *query, *path)
	})
}

var asksForTrash = regexp.MustCompile(`(?i)\b(in|label):(trash|anywhere)\b`)

func run(ctx context.Context, client *gmailmcp.Client, w io.Writer, query, path string) error {
	out, err := openExport(path, w)
	if err != nil {
		return err
	}
	defer out.close()
	writeThread := func(ctx context.Context, m *gmailmcp.Message) error {
		if out.messages[m.ID] {
			return nil
		}
		thread, err := client.GetThread(ctx, &gmailmcp.GetThreadRequest{ThreadID: m.ThreadID})
		if err != nil {
			return watch.Later(err)
		}
		return out.add(thread)
	}
	catchUp := func(name string, since time.Time, wanted gmailmcp.MessagesRequest) error {
		wanted.LabelIDs = []string{} // All mail, not only the inbox.
		wanted.MessageFormat = gmailmcp.FormatMetadataOnly
		o := watch.Options{Name: name, Since: since, Messages: wanted, RequestsPerDay: 1_000_000} // Gmail's quota is the limit.
		o.Report = func(err error) { example.Printf(w, "missing mail: %v\n", err) }
		return watch.CatchUp(ctx, client, out.progress, o, writeThread)
	}
	if query != "" { // A reply to an exported thread need not match the query.
		isReply := func(m *gmailmcp.Message) bool { return out.threads[m.ThreadID] }
		err = catchUp("replies", time.Time{}, gmailmcp.MessagesRequest{Match: isReply})
	}
	matches := gmailmcp.MessagesRequest{ThreadQuery: query, IncludeTrash: asksForTrash.MatchString(query)}
	return errors.Join(err, catchUp("query "+query, time.Unix(0, 0), matches))
}
