//go:build linux

// Command load sends requests at a fixed mean rate, whatever the answers do, and makes every so many a slow one.
// It prints, as JSON, how many milliseconds after its due time each of the other requests was answered.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

const (
	connections = 256
	warmUp      = 100 * time.Millisecond
)

var (
	rate     = workload.Flags.Float64("rate", 1000, "requests a second")
	length   = workload.Flags.Duration("for", time.Second, "how long to measure")
	usual    = workload.Flags.String("path", "/hello", "the path of most requests")
	slow     = workload.Flags.String("slow", "/compute", "the path of the others")
	slowEach = workload.Flags.Int("each", 100, "one request in this many is slow")
	seed     = workload.Flags.Uint64("seed", 1, "chooses the times of the requests")
)

func send(c net.Conn, path string) {
	_, err := fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, *workload.Addr)
	check(err)
}

func receive(c net.Conn) {
	_, err := workload.CheckResponses(c, 1, []byte(workload.Hello), "")
	check(err)
}

// sleepUntil uses the system's timer, since Go's may be a millisecond late.
func sleepUntil(due time.Time) {
	for left := time.Until(due); left > 0; left = time.Until(due) {
		_ = syscall.Nanosleep(new(syscall.NsecToTimespec(left.Nanoseconds())), nil) // the loop resumes after a signal
	}
}

func run() error {
	// Neither the sleeping sender nor a collection may delay the reading of an answer.
	runtime.GOMAXPROCS(4)
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(1 << 30)
	idle := make(chan net.Conn, connections)
	for range connections {
		c, err := net.Dial("tcp4", *workload.Addr)
		if err != nil {
			return err
		}
		send(c, "/hello")
		receive(c)
		idle <- c
	}
	var mu sync.Mutex
	var latencies []float64
	var answers sync.WaitGroup
	random := rand.New(rand.NewPCG(*seed, 0))
	start := time.Now().Add(warmUp)
	for n, due := 1, time.Now(); due.Before(start.Add(*length)); n++ {
		path := *usual
		if n%*slowEach == 0 {
			path = *slow
		}
		sleepUntil(due)
		c, from := <-idle, due
		send(c, path)
		answers.Go(func() {
			receive(c)
			latency := time.Since(from)
			idle <- c
			if path == *usual && from.After(start) {
				mu.Lock()
				defer mu.Unlock()
				latencies = append(latencies, latency.Seconds()*1e3)
			}
		})
		due = due.Add(time.Duration(random.ExpFloat64() / *rate * 1e9)) // independent clients make a Poisson process
	}
	answers.Wait()
	return json.NewEncoder(os.Stdout).Encode(latencies)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() { workload.Main(run) }
