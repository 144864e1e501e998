package test

import (
	"net"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// A child process that inherits a listener shares its flags. To clear O_NONBLOCK on a duplicate is the same.
func TestListenerThatWasMadeBlockingIsServedAndShutDown(t *testing.T) {
	each(t, []transport{engineTCP, engineListenTLS}, func(t *testing.T, tr transport) {
		s := tr.handle(t, sayOK)
		file, err := s.listener.(*net.TCPListener).File()
		must(t, err)
		defer file.Close()
		for _, lull := range []time.Duration{0, 0, 100 * time.Millisecond} { // after a lull the engine waits in Accept
			s.ask(get("/")).is(200, "ok")
			must(t, syscall.SetNonblock(int(file.Fd()), false))
			s.ask(get("/")).is(200, "ok")
			time.Sleep(lull)
		}
		result := make(chan error, 1)
		go func() {
			runtime.GC() // would wait for ever for a raw call that blocks
			result <- s.Shutdown()
		}()
		must(t, receive(t, result))
		must(t, receive(t, s.served))
	})
}
