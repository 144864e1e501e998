package memconn_test

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/brisk/brisk/memconn"
)

func ExampleInmemoryListener() {
	ln := memconn.NewInmemoryListener()
	defer ln.Close()
	go func() {
		if c, err := ln.Accept(); err == nil {
			fmt.Fprintln(c, "hello from", c.LocalAddr())
			c.Close()
		}
	}()

	c, err := ln.Dial()
	if err != nil {
		log.Fatal(err)
	}
	io.Copy(os.Stdout, c)
	// Output: hello from InmemoryListener
}

func ExamplePipeConns() {
	pipe := memconn.NewPipeConns()
	fmt.Fprintln(pipe.Conn1(), "no reader is needed yet")
	pipe.Close()
	io.Copy(os.Stdout, pipe.Conn2())
	// Output: no reader is needed yet
}
