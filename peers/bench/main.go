//go:build unix

// Bench measures the client CPU and memory of gmailmcp and its peers, from the
// request to typed mail. The server is a second process, and the clients take
// turns, so that a busy moment does not favour one.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	rounds   = flag.Int("rounds", 9, "turns for each client; the median counts")
	turn     = flag.Duration("turn", 250*time.Millisecond, "the least length of a turn")
	only     = flag.String("only", ", (1|50|10|100) ", "a `pattern` for the rows to measure")
	profile  = flag.String("cpuprofile", "", "profile gmailmcp alone into this `file`")
	compress = flag.Bool("gzip", false, "compress the replies")
	isServer = flag.Bool("serve", false, "be the server")
)

func main() {
	flag.Parse()
	run := compare
	if *isServer {
		run = serve
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	rows, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	url, err := startServer()
	if err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%s, %d cores. CPU and memory for one call, and as a multiple of gmailmcp's.\n", runtime.Version(), runtime.NumCPU())
	for _, form := range forms {
		for _, w := range workloads {
			if row := form + ", " + w.name; rows.MatchString(row) {
				costs, err := measureRow(url, form, w)
				if err != nil {
					return fmt.Errorf("%s: %w", row, err)
				}
				report(row, costs)
			}
		}
	}
	return nil
}

// startServer runs this program again. The server ends when our end of its input closes.
func startServer() (url string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	server = exec.Command(self, "-serve", fmt.Sprint("-gzip=", *compress))
	server.Stderr = os.Stderr
	if _, err := server.StdinPipe(); err != nil {
		return "", err
	}
	out, err := server.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	url, err = bufio.NewReader(out).ReadString('\n')
	return strings.TrimSpace(url), err
}

var server *exec.Cmd // kept, so that the collector leaves its pipes open

// A cost is that of one call.
type cost struct{ micros, bytes float64 }

func measureRow(url, form string, w workload) (map[string]cost, error) {
	clients, err := connect(context.Background(), url, form)
	if err != nil {
		return nil, err
	}
	if *profile != "" {
		clients = map[string]fetcher{ours: clients[ours]}
	}
	names := slices.Sorted(maps.Keys(clients))
	for _, name := range names { // The mail must be the same, or the times mean nothing.
		got, err := clients[name](w.id())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if name != floor && !slices.Equal(got, w.mail()) {
			return nil, fmt.Errorf("%s read other mail than was served", name)
		}
	}
	micros, bytes := map[string][]float64{}, map[string][]float64{}
	for round := range *rounds {
		for i := range names {
			name := names[(i+round)%len(names)]
			c, err := measure(clients[name], w.id())
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			micros[name], bytes[name] = append(micros[name], c.micros), append(bytes[name], c.bytes)
		}
	}
	costs := map[string]cost{}
	for _, name := range names {
		costs[name] = cost{median(micros[name]), median(bytes[name])}
	}
	return costs, nil
}

func measure(fetch fetcher, id string) (cost, error) {
	runtime.GC() // The last client's garbage is not this one's to collect.
	if _, err := fetch(id); err != nil {
		return cost{}, err
	}
	before, calls := spent(), 0.0
	for start := time.Now(); calls < 3 || time.Since(start) < *turn; calls++ {
		if _, err := fetch(id); err != nil {
			return cost{}, err
		}
	}
	after := spent()
	return cost{(after.micros - before.micros) / calls, (after.bytes - before.bytes) / calls}, nil
}

// spent is the process's total so far: user and system time on all threads, the collector's too.
func spent() cost {
	var usage syscall.Rusage
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return cost{float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e3, float64(memory.TotalAlloc)}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func report(row string, costs map[string]cost) {
	fmt.Printf("\n%s\n", row)
	for _, name := range slices.Sorted(maps.Keys(costs)) {
		c := costs[name]
		fmt.Printf("  %-26s %9.0f µs %6.2fx %9.0f KB %6.2fx\n", name, c.micros, c.micros/costs[ours].micros, c.bytes/1e3, c.bytes/costs[ours].bytes)
	}
}
