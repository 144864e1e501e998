// Command prefork counts visits across one worker process for each core.
// Send the master SIGHUP to reload it, and see the count go on. Ctrl-C drains it.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/prefork"
	"github.com/brisk/brisk/shared"
)

func main() {
	addr := flag.String("addr", "localhost:8080", "the `host:port` to listen on")
	workers := flag.Int("workers", 0, "the number of worker processes; 0 means one for each core")
	flag.Parse()

	visits, err := shared.OpenCounter("visits")
	if err != nil {
		log.Fatal(err)
	}
	p := prefork.New(&brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		if string(ctx.Path()) == "/stats" {
			showStats(ctx)
			return
		}
		fmt.Fprintf(ctx, "Visit %d, served by worker %d (pid %d)\n", visits.Add(1), prefork.Index(), os.Getpid())
	}})
	p.Workers = *workers
	p.OnMasterReady = func(pids []int) error {
		fmt.Printf("Serving on http://%s with workers %v\nReload with: kill -HUP %d\n", *addr, pids, os.Getpid())
		return nil
	}
	if err := p.ListenAndServe(*addr); err != nil {
		log.Fatal(err)
	}
}

func showStats(ctx *brisk.RequestCtx) {
	stats, err := shared.Stats()
	if err != nil {
		ctx.Error(err.Error(), brisk.StatusServiceUnavailable)
		return
	}
	fmt.Fprintf(ctx, "%+v\n", stats)
}
