package preforkipc

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/serve"
	"github.com/brisk/brisk/internal/shm"
)

// ChildVariable is set to 1 in a worker. Frameworks read it, so it keeps fasthttp's name.
const ChildVariable = "FASTHTTP_PREFORK_CHILD"

// answerWait is how long a worker waits for its master to answer.
const answerWait = 30 * time.Second

var (
	errMasterGone = errors.New("brisk: the prefork master has gone")
	errNoAnswer   = errors.New("brisk: the prefork master does not answer")
)

// IsChild reports whether this process was started as a worker.
func IsChild() bool { return os.Getenv(ChildVariable) == "1" }

// A Master is the worker's end of a link.
type Master struct {
	Welcome
	// Listener came with the welcome, or is nil.
	Listener *os.File
	// Ordered is closed when the master orders a drain. Order is set by then.
	Ordered chan struct{}
	Order   Limits
	// Gone is closed when the master has died.
	Gone chan struct{}

	conn *conn
	// reporting guards servers, and keeps reports in the order of their figures.
	reporting sync.Mutex
	servers   []*serve.Server // all that have been seen accepting

	turn    chan struct{} // held for the length of a call
	calls   int
	answers chan message
}

// Join returns the link to this process's master, or nil if it was given no invitation.
// The first call connects, and starts the heartbeat.
var Join = sync.OnceValues(func() (*Master, error) {
	invitation := os.Getenv(Variable)
	if invitation == "" || !IsChild() {
		return nil, nil
	}
	_ = os.Unsetenv(Variable) // it is not for this process's children
	m, err := dial(invitation)
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot reach the prefork master: %w", err)
	}
	return m, nil
})

func dial(invitation string) (*Master, error) {
	secret, path, _ := strings.Cut(invitation, " ")
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Net: "unix", Name: path})
	if err != nil {
		return nil, err
	}
	c := newConn(socket)
	c.takesFiles = true
	socket.SetDeadline(time.Now().Add(answerWait))
	var first message
	if err = c.send(message{Secret: secret}, nil); err == nil {
		first, err = c.receive()
	}
	if err == nil && (first.Welcome == nil || first.Welcome.Beat <= 0) {
		err = errNoAnswer
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	socket.SetDeadline(time.Time{})
	m := &Master{
		Welcome: *first.Welcome, Listener: first.file, conn: c,
		Ordered: make(chan struct{}), Gone: make(chan struct{}),
		turn: make(chan struct{}, 1), answers: make(chan message, 1),
	}
	go m.listen()
	startHeartbeat(c, m.Beat)
	go m.keepReporting()
	return m, nil
}

func (m *Master) listen() {
	defer close(m.Gone)
	for ordered := false; ; {
		received, err := m.conn.receive()
		switch {
		case err != nil:
			return
		case received.Drain != nil && !ordered:
			m.Order, ordered = *received.Drain, true
			close(m.Ordered)
		case received.WantFigures:
			m.report(message{WantFigures: true})
		case received.Call != 0:
			select {
			case unwanted := <-m.answers: // its caller gave up
				unwanted.discard()
			default:
			}
			m.answers <- received
		}
	}
}

// discard closes an answer's file now. The collector would do it later, and so drop a lock that a retry holds on the same file.
func (m message) discard() {
	if m.file != nil {
		m.file.Close()
	}
}

// keepReporting limits what a crash takes out of the totals.
func (m *Master) keepReporting() {
	for m.report(message{}) {
		time.Sleep(m.Beat)
	}
}

// report sends news together with the figures.
func (m *Master) report(news message) bool {
	m.reporting.Lock()
	defer m.reporting.Unlock()
	for _, server := range serve.Accepting() {
		if !slices.Contains(m.servers, server) {
			m.servers = append(m.servers, server)
		}
	}
	news.Figures = new(figuresOf(m.servers))
	return m.conn.send(news, nil) == nil
}

// Report tells the master of a new state at once. If the master doesn't read, it waits no longer than a beat.
func (m *Master) Report(state State) {
	sent := make(chan struct{})
	go func() {
		m.report(message{State: state})
		close(sent)
	}()
	select {
	case <-sent:
	case <-time.After(m.Beat):
	}
}

// Memory returns the file of a region of shared memory.
func (m *Master) Memory(spec shm.Spec) (*os.File, error) {
	answer, err := m.call(message{Memory: &spec})
	if err == nil && answer.file == nil {
		err = errors.New("brisk: shared memory did not arrive: the worker may be out of descriptors")
	}
	return answer.file, err
}

// Sum returns the figures of all the master's workers.
func (m *Master) Sum() (Figures, error) {
	answer, err := m.call(message{WantSum: true})
	if err != nil || answer.Figures == nil {
		return Figures{}, err
	}
	return *answer.Figures, nil
}

func (m *Master) call(question message) (message, error) {
	late := time.After(answerWait)
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-late:
		return message{}, errNoAnswer
	}
	m.calls++
	question.Call = m.calls
	go func() { _ = m.conn.send(question, nil) }() // a failure shows as Gone
	for {
		select {
		case answer := <-m.answers:
			if answer.Call != question.Call {
				answer.discard()
				continue
			}
			if answer.Error != "" {
				return message{}, errors.New(answer.Error)
			}
			return answer, nil
		case <-m.Gone:
			return message{}, errMasterGone
		case <-late:
			return message{}, errNoAnswer
		}
	}
}
