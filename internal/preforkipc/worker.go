package preforkipc

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/shm"
)

// readAfterExit is how long the master goes on reading from a worker that has exited.
const readAfterExit = time.Second

// A WorkerConfig is what the master provides to one worker.
// Its functions are called one at a time, on the connection's goroutine.
type WorkerConfig struct {
	Setup Setup
	// Listener, if it is set, returns a socket to send with Setup, or nil.
	Listener func() syscall.Conn
	// ExtraListener returns one of the sockets that Setup counts, or nil if it has been closed.
	ExtraListener func(n int) syscall.Conn
	// OnMessage is called for each message from the worker. It must not block.
	OnMessage func(State)
	Memory    func(shm.Spec) (*os.File, error)
	// Settings and Socket are set by the master of a service that reloads in place. Socket may return nil.
	Settings func() Settings
	Socket   func(address string) syscall.Conn
}

// A Worker is the master's end of a connection. Any goroutine may call its methods.
type Worker struct {
	endpoint *endpoint
	config   WorkerConfig
	conn     atomic.Pointer[conn] // nil until Setup has been sent
	flaw     atomic.Pointer[certs.Flaw]
	applied  atomic.Pointer[Applied]
	reported chan struct{} // gets a value when applied changes
	closed   chan struct{}
}

// Listen opens a socket for a worker that is about to start.
func Listen(config WorkerConfig) (*Worker, error) {
	endpoint, err := newEndpoint()
	if err != nil {
		return nil, err
	}
	w := &Worker{endpoint: endpoint, config: config, reported: make(chan struct{}, 1), closed: make(chan struct{})}
	workers.isMaster.Store(true)
	go w.run()
	return w, nil
}

// Endpoint returns the value for the worker's EndpointVariable.
func (w *Worker) Endpoint() string { return w.endpoint.String() }

// Drain asks the worker to drain, and reports whether the request could be sent. A worker follows only the first.
func (w *Worker) Drain(limits Limits) bool {
	c := w.conn.Load()
	return c != nil && c.send(message{Drain: &limits}, nil) == nil
}

// CertificateFlaw returns what the worker last reported, or nil if it has not, as one of an earlier release never does.
func (w *Worker) CertificateFlaw() *certs.Flaw { return w.flaw.Load() }

// Close must be called once, after the worker has exited.
func (w *Worker) Close() {
	close(w.closed)
	w.endpoint.listener.Close() // now, so that no socket file outlives the master
}

func (w *Worker) run() {
	c := w.endpoint.await(w.closed)
	if c == nil {
		return
	}
	defer c.socket.Close()
	var listener syscall.Conn
	if w.config.Listener != nil {
		listener = w.config.Listener()
	}
	if c.send(message{Setup: &w.config.Setup}, listener) != nil {
		return
	}
	w.conn.Store(c)
	go func() {
		<-w.closed
		c.socket.SetReadDeadline(time.Now().Add(readAfterExit))
	}()
	entry := workers.add(c)
	defer workers.remove(entry)
	w.config.OnMessage(Starting)
	for {
		m, err := c.receive()
		if err != nil {
			return
		}
		if m.Figures != nil {
			workers.record(entry, *m.Figures, m.WantFigures)
		}
		if m.Certificates != nil {
			w.flaw.Store(m.Certificates)
		}
		if m.Applied != nil {
			w.applied.Store(m.Applied)
			signal(w.reported)
		}
		w.config.OnMessage(m.State)
		w.answer(c, m)
	}
}

// answer ignores a failed write: the next read fails too.
func (w *Worker) answer(c *conn, request message) {
	sendFile := func(file syscall.Conn, err error) {
		if err == nil {
			err = c.send(message{Call: request.Call}, file)
		}
		if err != nil {
			_ = c.send(message{Call: request.Call, Error: err.Error()}, nil)
		}
	}
	switch {
	case request.Memory != nil:
		sendFile(w.config.Memory(*request.Memory))
	case request.WantListener != nil:
		sendFile(w.config.ExtraListener(*request.WantListener), nil)
	case (request.WantSettings || request.WantSocket != "") && w.config.Settings == nil:
		sendFile(nil, errNoService)
	case request.WantSettings:
		pipe, err := pipeOf(w.config.Settings())
		sendFile(pipe, err)
		pipe.Close()
	case request.WantSocket != "":
		sendFile(w.config.Socket(request.WantSocket), nil)
	case request.WantSum:
		go func() { // the sum needs this worker's figures too
			sum := Sum()
			_ = c.send(message{Call: request.Call, Figures: &sum}, nil)
		}()
	}
}
