package preforkipc

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/shm"
)

// readAfterExit is how long the master goes on reading from a worker that has exited.
const readAfterExit = time.Second

// A Host is what the master offers one worker. Its functions are called on the link's goroutine.
type Host struct {
	Welcome Welcome
	// Listener, if it is set, gives a socket to pass with the welcome, or nil.
	Listener func() syscall.Conn
	// Heard is called for each message, with Silent if it names no state. It must not block.
	Heard  func(State)
	Memory func(shm.Spec) (*os.File, error)
}

// A Worker is the master's end of a link.
type Worker struct {
	invitation *invitation
	host       Host
	conn       atomic.Pointer[conn] // set once the worker has been welcomed
	closed     chan struct{}
}

// Invite opens a link for a worker that is about to start.
func Invite(host Host) (*Worker, error) {
	invitation, err := invite()
	if err != nil {
		return nil, err
	}
	w := &Worker{invitation: invitation, host: host, closed: make(chan struct{})}
	workers.invited.Store(true)
	go w.run()
	return w, nil
}

// Invitation returns what Variable must be set to in the worker.
func (w *Worker) Invitation() string { return w.invitation.String() }

// Drain orders the worker to finish, and reports whether the order could be sent.
func (w *Worker) Drain(limits Limits) bool {
	c := w.conn.Load()
	return c != nil && c.send(message{Drain: &limits}, nil) == nil
}

// Close is called once, after the worker has exited.
func (w *Worker) Close() {
	close(w.closed)
	w.invitation.listener.Close() // now, so that no socket file outlives the master
}

func (w *Worker) run() {
	c := w.invitation.await(w.closed)
	if c == nil {
		return
	}
	defer c.socket.Close()
	var listener syscall.Conn
	if w.host.Listener != nil {
		listener = w.host.Listener()
	}
	if c.send(message{Welcome: &w.host.Welcome}, listener) != nil {
		return
	}
	w.conn.Store(c)
	go func() {
		<-w.closed
		c.socket.SetReadDeadline(time.Now().Add(readAfterExit))
	}()
	account := workers.join(c)
	defer workers.leave(account)
	w.host.Heard(Starting)
	for {
		m, err := c.receive()
		if err != nil {
			return
		}
		if m.Figures != nil {
			workers.record(account, *m.Figures, m.WantFigures)
		}
		w.host.Heard(m.State)
		w.answer(c, m)
	}
}

// answer ignores a failed write: the next read fails too.
func (w *Worker) answer(c *conn, question message) {
	switch {
	case question.Memory != nil:
		file, err := w.host.Memory(*question.Memory)
		if err == nil {
			err = c.send(message{Call: question.Call}, file)
		}
		if err != nil {
			_ = c.send(message{Call: question.Call, Error: err.Error()}, nil)
		}
	case question.WantSum:
		go func() { // the sum needs this worker's figures too
			sum := Sum()
			_ = c.send(message{Call: question.Call, Figures: &sum}, nil)
		}()
	}
}
