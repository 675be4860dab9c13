//go:build unix

//go:debug x509usefallbackroots=1

// Bench measures the client CPU and memory of gmailmcp and its peers, from the
// request to typed mail, over TLS and HTTP/2. The server is a second process,
// and the clients take turns, so that a busy moment does not favour one.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"syscall"
	"time"
)

var (
	rounds   = flag.Int("rounds", 9, "turns for each client; the median counts")
	turn     = flag.Duration("turn", 200*time.Millisecond, "the least length of a turn")
	only     = flag.String("only", "^json", "a `pattern` for the rows to measure, such as \"stream, gzip, 1 short\"")
	profile  = flag.String("cpuprofile", "", "profile gmailmcp alone into this `file`")
	isServer = flag.Bool("serve", false, "be the server")
)

func main() {
	var files []string
	flag.Func("mail", "a JSON `file` of real mail: a list of {\"thread\": a result of get_thread}; can be repeated", func(file string) error {
		files = append(files, file)
		return nil
	})
	flag.Parse()
	workloads, err := loadWorkloads(files)
	if err != nil {
		log.Fatal(err)
	}
	run := compare
	if *isServer {
		run = serve
	}
	if err := run(workloads); err != nil {
		log.Fatal(err)
	}
}

// A row is one workload in one form of reply.
type row struct {
	workload
	form, encoding string
}

func (r row) String() string { return r.form + ", " + r.encoding + ", " + r.name }

func matchingRows(workloads []workload) ([]row, error) {
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, form := range []string{bothCopies, asStream, textOnly} {
		for _, encoding := range []string{plain, compressed} {
			for _, w := range workloads {
				if r := (row{workload: w, form: form, encoding: encoding}); pattern.MatchString(r.String()) {
					rows = append(rows, r)
				}
			}
		}
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row matches %q", *only)
	}
	return rows, nil
}

func compare(workloads []workload) error {
	rows, err := matchingRows(workloads)
	if err != nil {
		return err
	}
	url, stop, err := startServer()
	if err != nil {
		return err
	}
	defer stop()
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		clients = clients[:1]
	}
	fmt.Printf("%s, %d cores. CPU and memory for one call, and as a multiple of gmailmcp's.\n", runtime.Version(), runtime.NumCPU())
	for _, r := range rows {
		costs, err := r.measure(url + "/" + r.form + "/" + r.encoding)
		if err != nil {
			return fmt.Errorf("%s: %w", r, err)
		}
		report(r, costs)
	}
	return nil
}

// costs are those of one call, in each of a client's turns.
type costs struct{ micros, bytes []float64 }

// measure returns the costs of each client.
func (w workload) measure(endpoint string) ([]costs, error) {
	fetchers := make([]fetcher, len(clients))
	for i, c := range clients {
		var err error
		if fetchers[i], err = w.connect(c, endpoint); err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	all := make([]costs, len(clients))
	for round := range *rounds {
		for place := range clients {
			i := (place + round) % len(clients)
			if err := w.takeTurn(fetchers[i], &all[i]); err != nil {
				return nil, fmt.Errorf("%s: %w", clients[i].name, err)
			}
		}
	}
	return all, nil
}

// connect also checks that the client reads the mail that is served, or its times would mean nothing.
func (w workload) connect(c client, endpoint string) (fetcher, error) {
	fetch, err := c.connect(context.Background(), endpoint)
	if err != nil {
		return nil, err
	}
	for _, t := range w.threads {
		got, err := fetch(t.ID)
		if err != nil {
			return nil, err
		}
		if c.name != floor && !slices.Equal(got, t.mail()) {
			return nil, fmt.Errorf("thread %s was read wrongly", t.ID)
		}
	}
	return fetch, nil
}

// takeTurn reads all the threads equally often, and adds the mean to c.
func (w workload) takeTurn(fetch fetcher, c *costs) error {
	runtime.GC() // The last client's garbage is not this one's to collect.
	if _, err := fetch(w.threads[0].ID); err != nil {
		return err
	}
	microsBefore, bytesBefore := spent()
	calls := 0.0
	for start := time.Now(); calls < 2 || time.Since(start) < *turn; {
		for _, t := range w.threads {
			if _, err := fetch(t.ID); err != nil {
				return err
			}
			calls++
		}
	}
	micros, bytes := spent()
	c.micros = append(c.micros, (micros-microsBefore)/calls)
	c.bytes = append(c.bytes, (bytes-bytesBefore)/calls)
	return nil
}

// spent returns the process's totals so far. The time is user and system time
// on all threads, the collector's too.
func spent() (micros, bytes float64) {
	var usage syscall.Rusage
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e3, float64(memory.TotalAlloc)
}

func report(r row, all []costs) {
	fmt.Printf("\n%s\n", r)
	for i, c := range all {
		fmt.Printf("  %-20s %9.0f µs %6.2fx %9.0f KB %6.2fx\n", clients[i].name,
			median(c.micros), medianRatio(c.micros, all[0].micros), median(c.bytes)/1e3, medianRatio(c.bytes, all[0].bytes))
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medianRatio compares turns of the same round, which met the same load on the machine.
func medianRatio(values, base []float64) float64 {
	ratios := make([]float64, len(values))
	for i := range values {
		ratios[i] = values[i] / base[i]
	}
	return median(ratios)
}
