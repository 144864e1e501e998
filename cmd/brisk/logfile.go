package main

import (
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk"
)

// rotationPoll is how often a logFile checks whether it has been rotated.
const rotationPoll = time.Second

// A logFile appends to the file that has its name. When that is renamed or removed it opens a new one: at
// SIGHUP, and otherwise within rotationPoll, since a prefork worker that is draining gets no signal.
type logFile struct {
	name    string
	current atomic.Pointer[os.File] // only follow replaces it
	closed  chan struct{}
}

func openLogFile(name string, logger brisk.Logger) (*logFile, error) {
	l := &logFile{name: name, closed: make(chan struct{})}
	if err := l.open(); err != nil {
		return nil, err
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go l.follow(hangUps, logger)
	return l, nil
}

func (l *logFile) open() error {
	file, err := os.OpenFile(l.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640) // prefork workers share it
	if err != nil {
		return err
	}
	if old := l.current.Swap(file); old != nil {
		old.Close()
	}
	return nil
}

func (l *logFile) rotated() bool {
	held, heldErr := l.current.Load().Stat()
	named, err := os.Stat(l.name)
	return heldErr != nil || err != nil || !os.SameFile(held, named)
}

func (l *logFile) follow(hangUps <-chan os.Signal, logger brisk.Logger) {
	for polls, failing := time.Tick(rotationPoll), false; ; {
		select {
		case <-polls:
		case <-hangUps:
		case <-l.closed:
			l.current.Load().Close()
			return
		}
		var err error
		if l.rotated() {
			err = l.open()
		}
		if err != nil && !failing {
			logger.Printf("brisk: cannot reopen -log-file %s, so the log goes on in the old file: %v", l.name, withoutPath(err))
		}
		failing = err != nil
	}
}

func (l *logFile) Write(p []byte) (int, error) {
	file := l.current.Load()
	n, err := file.Write(p)
	if newer := l.current.Load(); errors.Is(err, os.ErrClosed) && newer != file {
		return newer.Write(p)
	}
	return n, err
}

func (l *logFile) close() { close(l.closed) }
