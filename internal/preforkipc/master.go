package preforkipc

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/brisk/brisk/internal/certs"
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

// A Master is the worker's end of a connection. Any goroutine may call its methods.
//
// The exported fields don't change, apart from DrainLimits. Lock order: reporting, then one of
// ownServers.mu, conn.sending and the locks of package certs.
type Master struct {
	Setup
	// Listener came with Setup, or is nil.
	Listener *os.File
	// DrainRequested is closed when the master asks for a drain. Read DrainLimits only after that.
	DrainRequested chan struct{}
	DrainLimits    Limits
	// NewSettings gets a value when the master has settings that the worker may not have fetched.
	NewSettings chan struct{}
	// Gone is closed when the master has died.
	Gone chan struct{}

	conn *conn
	// reporting is held from reading figures to sending them, so that the master never gets older ones later.
	reporting sync.Mutex

	calling chan struct{} // a lock with a timeout: it allows one call at a time, and guards calls
	calls   int
	answers chan message // from receiveAll to the call in progress
}

// Join returns the connection to this process's master, or nil if EndpointVariable is not set.
// The first call connects, and starts the heartbeat.
var Join = sync.OnceValues(func() (*Master, error) {
	endpoint := os.Getenv(EndpointVariable)
	if endpoint == "" || !IsChild() {
		return nil, nil
	}
	_ = os.Unsetenv(EndpointVariable) // it is not for this process's children
	m, err := dial(endpoint)
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot reach the prefork master: %w", err)
	}
	return m, nil
})

func dial(endpoint string) (*Master, error) {
	secret, path, _ := strings.Cut(endpoint, " ")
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
	if err == nil && (first.Setup == nil || first.Setup.Heartbeat <= 0) {
		err = errNoAnswer
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	socket.SetDeadline(time.Time{})
	m := &Master{
		Setup: *first.Setup, Listener: first.file, conn: c,
		DrainRequested: make(chan struct{}), NewSettings: make(chan struct{}, 1), Gone: make(chan struct{}),
		calling: make(chan struct{}, 1), answers: make(chan message, 1),
	}
	certs.Track()
	go m.receiveAll()
	startHeartbeat(c, m.Heartbeat)
	go m.keepReporting()
	return m, nil
}

func (m *Master) receiveAll() {
	defer close(m.Gone)
	for draining := false; ; {
		received, err := m.conn.receive()
		switch {
		case err != nil:
			return
		case received.Drain != nil && !draining:
			m.DrainLimits, draining = *received.Drain, true
			close(m.DrainRequested)
		case received.NewSettings:
			signal(m.NewSettings)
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

// keepReporting sends the figures once an interval, so that a crash loses few counts.
func (m *Master) keepReporting() {
	for m.report(message{}) {
		time.Sleep(m.Heartbeat)
	}
}

// report sends update with the current figures and the state of the certificates, and reports whether it could.
func (m *Master) report(update message) bool {
	m.reporting.Lock()
	defer m.reporting.Unlock()
	update.Figures, update.Certificates = new(ownServers.figures()), new(certs.WorstFlaw())
	return m.conn.send(update, nil) == nil
}

// Report tells the master of a new state at once. If the master doesn't read, it waits no longer than one heartbeat interval.
func (m *Master) Report(state State) {
	sent := make(chan struct{})
	go func() {
		m.report(message{State: state})
		close(sent)
	}()
	select {
	case <-sent:
	case <-time.After(m.Heartbeat):
	}
}

// Memory returns the file of a region of shared memory.
func (m *Master) Memory(spec shm.Spec) (*os.File, error) {
	return m.callForFile("shared memory", message{Memory: &spec})
}

// ExtraListener returns the nth of the sockets that Setup counts, from 0.
func (m *Master) ExtraListener(n int) (*os.File, error) {
	return m.callForFile("a listener", message{WantListener: &n})
}

func (m *Master) callForFile(what string, request message) (*os.File, error) {
	answer, err := m.call(request)
	if err == nil && answer.file == nil {
		err = fmt.Errorf("brisk: %s did not arrive: the worker may be out of descriptors", what)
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

func (m *Master) call(request message) (message, error) {
	timeout := time.After(answerWait)
	select {
	case m.calling <- struct{}{}:
		defer func() { <-m.calling }()
	case <-timeout:
		return message{}, errNoAnswer
	}
	m.calls++
	request.Call = m.calls
	go func() { _ = m.conn.send(request, nil) }() // a failure shows as Gone
	for {
		select {
		case answer := <-m.answers:
			if answer.Call != request.Call {
				answer.discard()
				continue
			}
			if answer.Error != "" {
				return message{}, errors.New(answer.Error)
			}
			return answer, nil
		case <-m.Gone:
			return message{}, errMasterGone
		case <-timeout:
			return message{}, errNoAnswer
		}
	}
}
