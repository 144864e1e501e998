// Package preforkipc connects a prefork master with each of its workers, by a Unix socket.
//
// The connection carries heartbeats, drain requests, statistics and descriptors, and a worker knows
// by its end that the master has died. A worker finds the socket through the environment, so it inherits
// no descriptor beyond those that a CommandProducer knows of.
//
// The package imports only serve, shm, certs and the standard library.
package preforkipc

import (
	"bufio"
	"encoding/json"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/certs"
	"github.com/brisk/brisk/internal/shm"
)

// maxMessage limits one message, in bytes.
const maxMessage = 64 << 10

// A State is a stage of a worker's life. The values are sent between builds, so they never change.
type State int32

// The states, in the order that a worker passes through them.
const (
	Unknown   State = iota // the worker has not connected, or a message names no state
	Starting               // the program runs
	Listening              // the serve function has been called
	Serving                // connections are being accepted
	Draining
	Drained
)

// Limits bounds a drain. Each counts from its start.
type Limits struct {
	// Idle is how long a keep-alive connection is left open for a request that may be on its way.
	Idle time.Duration
	// Undisturbed is how long WebSockets, event streams and handlers are not told of the drain.
	// An earlier release neither sends nor reads it, and so tells them at once.
	Undisturbed time.Duration `json:",omitempty"`
	// Total is how long the worker has until it is killed.
	Total time.Duration
}

// Setup is what the master tells a worker in its first message.
type Setup struct {
	Index int
	// Address is the network and address that the master was asked to serve.
	Address string
	// Inherited tells that the listener is descriptor 3.
	Inherited bool
	// ExtraListeners is how many more the worker should ask for, with [Master.ExtraListener].
	ExtraListeners int           `json:",omitempty"`
	Heartbeat      time.Duration `json:"Beat"`
	// Stop bounds the drain after a signal, or after the master's death.
	Stop Limits
}

// A message is one line of JSON, or an empty line. Master and worker may be different builds, so
// names in the JSON never change, and each side ignores those that it doesn't know.
type message struct {
	// From the worker. Every message counts as a heartbeat.
	Secret       string      `json:",omitempty"`
	State        State       `json:",omitempty"`
	Figures      *Figures    `json:",omitempty"` // also the answer to WantSum
	Memory       *shm.Spec   `json:",omitempty"`
	WantSum      bool        `json:",omitempty"`
	Certificates *certs.Flaw `json:",omitempty"` // the worst of those being served
	WantListener *int        `json:",omitempty"`
	WantSettings bool        `json:",omitempty"`
	WantSocket   string      `json:",omitempty"`
	Applied      *Applied    `json:",omitempty"`

	// From the master.
	Setup       *Setup  `json:"Welcome,omitempty"`
	Drain       *Limits `json:",omitempty"`
	WantFigures bool    `json:",omitempty"` // repeated in the answer
	Error       string  `json:",omitempty"`
	NewSettings bool    `json:",omitempty"`

	// Call pairs a worker's request with its answer.
	Call    int  `json:",omitempty"`
	HasFile bool `json:",omitempty"`
	file    *os.File
}

// A conn sends and receives messages. Any goroutine may send; only one may receive.
type conn struct {
	socket  *net.UnixConn
	sending sync.Mutex // held while a message is written; no lock is taken under it

	// These belong to the goroutine that receives.
	lines *bufio.Scanner
	files []*os.File // received ahead of their messages
	// takesFiles is set in a worker. A master takes none, so that no process can use up its descriptors.
	takesFiles bool
}

func newConn(socket *net.UnixConn) *conn {
	c := &conn{socket: socket}
	c.lines = bufio.NewScanner(c)
	c.lines.Buffer(nil, maxMessage)
	return c
}

// send passes a copy of file's descriptor with m, unless file is nil.
func (c *conn) send(m message, file syscall.Conn) error {
	m.HasFile = file != nil
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	line = append(line, '\n')
	c.sending.Lock()
	defer c.sending.Unlock()
	if file != nil {
		if err := c.writeWithFile(line[:1], file); err != nil {
			return err
		}
		line = line[1:]
	}
	_, err = c.socket.Write(line)
	return err
}

func (c *conn) receive() (m message, err error) {
	if !c.lines.Scan() {
		if err = c.lines.Err(); err == nil {
			err = net.ErrClosed
		}
		return m, err
	}
	if len(c.lines.Bytes()) == 0 {
		return m, nil // a heartbeat
	}
	err = json.Unmarshal(c.lines.Bytes(), &m)
	if m.HasFile && len(c.files) > 0 {
		m.file, c.files = c.files[0], c.files[1:]
	}
	return m, err
}
