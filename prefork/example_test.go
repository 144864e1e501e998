package prefork_test

import (
	"fmt"
	"log"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/prefork"
)

func Example() {
	server := &brisk.Server{Handler: func(ctx *brisk.RequestCtx) {
		fmt.Fprintf(ctx, "Hello from worker %d\n", prefork.Index())
	}}
	if err := prefork.New(server).ListenAndServe("localhost:8080"); err != nil {
		log.Fatal(err)
	}
}

func ExampleIsChild() {
	if !prefork.IsChild() {
		fmt.Println("only the master migrates the database")
	}
	// Output: only the master migrates the database
}
