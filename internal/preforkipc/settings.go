package preforkipc

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

var errNoService = errors.New("brisk: the prefork master does not run a Service")

// Settings are what the workers of a service that reloads in place are to serve.
type Settings struct {
	// Version rises each time that the master publishes settings, even ones that it has published before.
	Version int
	Data    []byte
}

// Applied is a worker's report on a version of the settings.
type Applied struct {
	Version int
	Error   string `json:",omitempty"`
}

// pipeOf returns a pipe to read settings from, since they may be larger than a message.
func pipeOf(settings Settings) (*os.File, error) {
	r, w, err := os.Pipe()
	if err == nil {
		go func() {
			defer w.Close()
			_ = json.NewEncoder(w).Encode(settings) // it fails if the worker has gone
		}()
	}
	return r, err
}

// Settings fetches the master's current settings.
func (m *Master) Settings() (settings Settings, err error) {
	pipe, err := m.callForFile("the settings", message{WantSettings: true})
	if err != nil {
		return settings, err
	}
	defer pipe.Close()
	err = json.NewDecoder(pipe).Decode(&settings)
	return settings, err
}

// Socket returns this worker's socket for an address that the settings were loaded with.
func (m *Master) Socket(address string) (*os.File, error) {
	return m.callForFile("the socket for "+address, message{WantSocket: address})
}

// ReportApplied tells the master whether the worker now serves that version.
func (m *Master) ReportApplied(version int, failure error) {
	applied := Applied{Version: version}
	if failure != nil {
		applied.Error = fmt.Sprintf("%.2000s", failure)
	}
	m.report(message{Applied: &applied})
}

// Apply has the worker fetch the settings, and waits for its report on that version or a later one.
// A worker that exits is no failure, since its replacement fetches them too. Calls must not overlap.
func (w *Worker) Apply(version int) error {
	if c := w.conn.Load(); c != nil { // or it has yet to fetch its first
		go func() { _ = c.send(message{NewSettings: true}, nil) }() // a frozen worker may not read
	}
	for timeout := time.After(answerWait); ; {
		if applied := w.applied.Load(); applied != nil && applied.Version >= version {
			if applied.Error != "" {
				return errors.New(applied.Error)
			}
			return nil
		}
		select {
		case <-w.reported:
		case <-w.closed:
			return nil
		case <-timeout:
			return fmt.Errorf("a worker has not answered in %v", answerWait)
		}
	}
}

// Exited reports whether Close has been called.
func (w *Worker) Exited() bool {
	select {
	case <-w.closed:
		return true
	default:
		return false
	}
}

// signal never blocks: a value that is waiting in the channel stands for this one too.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
