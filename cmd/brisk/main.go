// Brisk serves a folder, proxies to backends, and measures HTTP servers.
//
//	brisk serve [flags] [DIR]
//	brisk proxy [flags] -to URL[,URL...]
//	brisk bench [flags] URL
//
// Run "brisk help" for the flags and examples. The command may import any package of the module.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, restore) // the first signal winds down; a second ends the process
	os.Exit(run(ctx, os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}
