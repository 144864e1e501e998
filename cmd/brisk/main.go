// Brisk serves a folder, proxies to backends, runs a gateway from a file, and measures HTTP servers.
//
//	brisk serve [flags] [DIR]
//	brisk proxy [flags] -to URL[,URL...]
//	brisk run [flags] FILE
//	brisk check FILE
//	brisk bench [flags] URL
//
// Run "brisk help" for the flags and examples. The command may import any package of the module.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/brisk/brisk/prefork"
)

func main() {
	ctx, windDown := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt)
	if !prefork.IsChild() { // a worker gets SIGTERM from its master, besides any signal to the whole group
		signal.Notify(signals, syscall.SIGTERM)
	}
	go func() {
		<-signals
		windDown()
		<-signals
		os.Exit(exitInterrupted)
	}()
	os.Exit(run(ctx, os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}
