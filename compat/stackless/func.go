// Package stackless runs calls that need a deep stack on a few shared goroutines, so that the
// many goroutines that make such calls keep small stacks. It exists for programs written against
// fasthttp; brisk itself doesn't use it. It imports only the standard library.
package stackless

import (
	"runtime"
	"sync"
)

// waitingPerWorker limits the calls that may wait for each worker.
const waitingPerWorker = 2048

// NewFunc returns a function that calls f on a worker goroutine and waits for it. If too many
// calls are waiting already, it returns false and doesn't call f. A panic in f is raised again
// in the caller. There are GOMAXPROCS workers, which last as long as the program, so f should not block.
func NewFunc(f func(ctx any)) func(ctx any) bool {
	if f == nil {
		panic("brisk: stackless.NewFunc needs a function")
	}
	queue := sync.OnceValue(func() chan *call {
		workers := runtime.GOMAXPROCS(0)
		calls := make(chan *call, workers*waitingPerWorker)
		for range workers {
			go work(f, calls)
		}
		return calls
	})
	return func(ctx any) bool {
		c := callPool.Get().(*call)
		defer func() {
			c.argument = nil
			callPool.Put(c)
		}()
		c.argument = ctx
		select {
		case queue() <- c:
		default:
			return false
		}
		if panicked := <-c.done; panicked != nil {
			panic(panicked)
		}
		return true
	}
}

type call struct {
	argument any
	done     chan any // receives what f panicked with, or nil
}

var callPool = sync.Pool{New: func() any { return &call{done: make(chan any, 1)} }}

// work serves calls until f panics or ends the goroutine, and then starts its own successor.
func work(f func(any), calls chan *call) {
	var c *call
	defer func() {
		c.done <- recover()
		go work(f, calls)
	}()
	for c = range calls {
		f(c.argument)
		c.done <- nil
	}
}
