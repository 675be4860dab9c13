// Tokens counts what package agent puts into a model's context, beside what the
// endpoint's own tools do, in o200k tokens and on the in-memory endpoint.
//
//	go run ./tokens -mail threads.json
//
// The file is a JSON array of {"thread": ...}, each as get_thread returns it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"text/tabwriter"

	"gmailmcp.example/gmailmcp"
	"gmailmcp.example/gmailmcp/gmailmcptest"
)

// searchSize is the endpoint's default page.
const searchSize = 20

func main() {
	path := flag.String("mail", "", "the JSON `file` of threads")
	flag.Parse()
	if *path == "" {
		log.Fatal("give a file with -mail")
	}
	threads, err := readThreads(*path)
	if err != nil {
		log.Fatal(err)
	}
	if err := report(context.Background(), threads, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func readThreads(path string) ([]gmailmcp.Thread, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var entries []struct{ Thread gmailmcp.Thread }
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var threads []gmailmcp.Thread
	for _, entry := range entries {
		if len(entry.Thread.Messages) > 0 {
			threads = append(threads, entry.Thread)
		}
	}
	if len(threads) == 0 {
		return nil, errors.New(path + " holds no thread")
	}
	return threads, nil
}

// report prints the mean of a round on each thread that a search finds.
func report(ctx context.Context, threads []gmailmcp.Thread, w io.Writer) error {
	rounds := min(len(threads), searchSize)
	var endpoint, compact cost
	for i := range rounds {
		if err := measure(ctx, threads, i, &endpoint, endpointRound); err != nil {
			return err
		}
		if err := measure(ctx, threads, i, &compact, agentRound); err != nil {
			return err
		}
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "mean of %d rounds\tendpoint\tagent\tratio\t\n", rounds)
	row := func(name string, a, b int) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%.1f\t\n", name, a/rounds, b/rounds, float64(a)/float64(b))
	}
	row("definitions", endpoint.definitions, compact.definitions)
	row("search", endpoint.search, compact.search)
	row("read", endpoint.read, compact.read)
	row("draft and label", endpoint.write, compact.write)
	row("round", endpoint.total(), compact.total())
	row("daily requests", endpoint.requests, compact.requests)
	return table.Flush()
}

// measure adds a round on the search's nth thread, in a new mailbox, to sum.
func measure(ctx context.Context, threads []gmailmcp.Thread, n int, sum *cost, play func(*round)) error {
	box := gmailmcptest.NewServer()
	defer box.Close()
	for _, thread := range threads {
		for _, m := range thread.Messages {
			m.ThreadID = thread.ID
			box.AddMessage(*m)
		}
	}
	client, err := gmailmcp.NewClient(ctx, append(box.ClientOptions(), gmailmcp.WithLimiter(nil), gmailmcp.WithAddresses(gmailmcptest.Account))...)
	if err != nil {
		return err
	}
	found, err := client.SearchThreads(ctx, &gmailmcp.SearchThreadsRequest{View: gmailmcp.ThreadViewSummary})
	if err != nil {
		return err
	}
	before := client.Usage().DailyRequests
	r := &round{ctx: ctx, client: client, newest: found.Threads[n].Messages[0], labelID: box.AddLabel(labelName), sum: sum}
	play(r)
	sum.requests += client.Usage().DailyRequests - before
	return r.err
}
