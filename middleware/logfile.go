package middleware

import (
	"errors"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// rotationPoll is how often a LogFile checks whether it has been rotated.
const rotationPoll = time.Second

// A LogFile appends to the file that has its name. When that is renamed or removed, it opens a new one within
// a second. Several processes may share the file. Any goroutine may call its methods.
type LogFile struct {
	name    string
	onFault func(error)
	current atomic.Pointer[os.File] // only follow replaces it
	check   chan struct{}           // asks follow to look at once
	closed  chan struct{}
	closing sync.Once
}

// OpenLogFile opens the named file, or creates it for its owner and group to read. onFault is told when a new
// file cannot be opened after a rotation, so that the log goes on in the old one. If it is nil, package log is told.
func OpenLogFile(name string, onFault func(error)) (*LogFile, error) {
	if onFault == nil {
		onFault = func(err error) { log.Printf("brisk: cannot reopen a log, so it goes on in the old file: %v", err) }
	}
	l := &LogFile{name: name, onFault: onFault, check: make(chan struct{}, 1), closed: make(chan struct{})}
	if err := l.open(); err != nil {
		return nil, err
	}
	go l.follow()
	return l, nil
}

// Write appends p.
func (l *LogFile) Write(p []byte) (int, error) {
	file := l.current.Load()
	n, err := file.Write(p)
	if newer := l.current.Load(); errors.Is(err, os.ErrClosed) && newer != file {
		more, err := newer.Write(p[n:])
		return n + more, err
	}
	return n, err
}

// Reopen has the check for a rotation made now, as SIGHUP usually asks. It does not wait for the result.
func (l *LogFile) Reopen() {
	select {
	case l.check <- struct{}{}:
	default:
	}
}

// Close closes the file. Close a [LogWriter] that writes to it first.
func (l *LogFile) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return l.current.Load().Close()
}

func (l *LogFile) open() error {
	file, err := os.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	if old := l.current.Swap(file); old != nil {
		old.Close()
	}
	return nil
}

func (l *LogFile) rotated() bool {
	held, heldErr := l.current.Load().Stat()
	named, err := os.Stat(l.name)
	return !errors.Is(heldErr, os.ErrClosed) && (heldErr != nil || err != nil || !os.SameFile(held, named))
}

func (l *LogFile) follow() {
	for polls, failing := time.Tick(rotationPoll), false; ; {
		select {
		case <-polls:
		case <-l.check:
		case <-l.closed:
			l.current.Load().Close() // one that was opened during Close
			return
		}
		var err error
		if l.rotated() {
			err = l.open()
		}
		if err != nil && !failing {
			l.onFault(err)
		}
		failing = err != nil
	}
}
