package middleware

import (
	"bytes"
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"time"
)

const (
	// maxLogQueue is the most bytes that wait behind those being written.
	maxLogQueue = 4 << 20
	// logQueueWait is how long a Write waits for room in a full queue. A destination that is healthy
	// needs that when busy handlers have kept the writing goroutine from running.
	logQueueWait = 100 * time.Millisecond
	// logCloseWait is how long Close waits for the queue to be written.
	logCloseWait = time.Second
	// logLossInterval is the least time between two reports of lost lines.
	logLossInterval = 10 * time.Second
	// atomicWrite is the most that a pipe takes in one piece on Linux. Prefork workers share one, and their lines must not mix.
	atomicWrite = 4096
)

var errLogStalled = errors.New("brisk: the log's destination is stalled or too slow")

// A LogWriter keeps a log's destination from holding up requests. It queues up to 4 MB of lines, which a
// goroutine writes in order. Lines that do not fit, or that the destination refuses, are dropped and
// reported. Any goroutine may call its methods.
type LogWriter struct {
	out    io.Writer
	onLoss func(lines int, cause error)
	wake   chan struct{} // tells run that the queue has lines, or that Close was called
	done   chan struct{} // closed when run returns
	torn   bool          // a failed write left half a line; only run uses it

	reporting sync.Mutex // held while onLoss runs; taken before mu

	mu        sync.Mutex // guards the fields below; never held during a call of out or onLoss
	queue     []byte
	unwritten int           // lines that are in queue or being written
	room      chan struct{} // if a Write waits, closed when run takes the queue
	stalled   bool          // a wait for room has timed out, so no Write waits until run takes the queue
	closed    bool
	lost      int // lines not yet reported
	cause     error
	reported  time.Time
	timer     *time.Timer // set while lost is not zero
}

// NewLogWriter returns a LogWriter for out. onLoss is told how many lines were lost since its last call, and
// the latest cause: at once, then at most every 10 seconds, and by Close. If it is nil, package log is told.
func NewLogWriter(out io.Writer, onLoss func(lines int, cause error)) *LogWriter {
	if onLoss == nil {
		onLoss = func(lines int, cause error) { log.Printf("brisk: lost %d lines of a log: %v", lines, cause) }
	}
	w := &LogWriter{out: out, onLoss: onLoss, wake: make(chan struct{}, 1), done: make(chan struct{})}
	go w.run()
	return w
}

// Write queues p, which should be whole lines. It waits for at most 100 ms, and fails only after Close.
func (w *LogWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.fits(p) && !w.stalled {
		w.awaitRoom()
	}
	switch {
	case w.closed:
		return 0, os.ErrClosed
	case w.fits(p):
		w.queue = append(w.queue, p...)
		w.unwritten += countLines(p)
		w.wakeRun()
	default:
		w.lose(countLines(p), errLogStalled)
	}
	return len(p), nil
}

// Close waits up to a second for the queue to be written, and reports what is left as lost. It does not close the destination.
func (w *LogWriter) Close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.wakeRun()
	select {
	case <-w.done:
	case <-time.After(logCloseWait):
		w.mu.Lock()
		w.lose(w.unwritten, errLogStalled)
		w.queue, w.unwritten = nil, 0
		w.mu.Unlock()
	}
	w.report()
	return nil
}

func countLines(p []byte) int { return bytes.Count(p, []byte{'\n'}) }

func (w *LogWriter) fits(p []byte) bool { return len(w.queue)+len(p) <= maxLogQueue }

func (w *LogWriter) wakeRun() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// awaitRoom releases mu while it waits.
func (w *LogWriter) awaitRoom() {
	if w.room == nil {
		w.room = make(chan struct{})
	}
	room := w.room
	w.mu.Unlock()
	select {
	case <-room:
	case <-time.After(logQueueWait):
	}
	w.mu.Lock()
	if w.room == room {
		w.stalled = true
	}
}

func (w *LogWriter) run() {
	defer close(w.done)
	var batch []byte
	for closed := false; !closed; {
		<-w.wake
		w.mu.Lock()
		batch, w.queue, w.stalled, closed = w.queue, batch[:0], false, w.closed
		if w.room != nil {
			close(w.room)
			w.room = nil
		}
		w.mu.Unlock()
		for rest := batch; len(rest) > 0; {
			n := firstPiece(rest)
			w.write(rest[:n])
			rest = rest[n:]
		}
	}
}

// firstPiece returns the length of as many whole lines as one atomic write holds, or else of the first line.
func firstPiece(lines []byte) int {
	end := bytes.LastIndexByte(lines[:min(len(lines), atomicWrite)], '\n')
	if end < 0 {
		end = bytes.IndexByte(lines, '\n')
	}
	if end < 0 {
		return len(lines)
	}
	return end + 1
}

func (w *LogWriter) write(piece []byte) {
	var n int
	var err error
	if w.torn { // or the next line would be unreadable too
		_, err = w.out.Write([]byte{'\n'})
	}
	if err == nil {
		n, err = w.out.Write(piece)
		w.torn = err != nil && n > 0 && piece[n-1] != '\n'
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unwritten == 0 { // Close has given up, and counted these
		return
	}
	w.unwritten -= countLines(piece)
	if err != nil {
		w.lose(countLines(piece[n:]), err)
	}
}

// lose needs mu.
func (w *LogWriter) lose(lines int, cause error) {
	w.lost, w.cause = w.lost+lines, cause
	if w.timer == nil {
		w.timer = time.AfterFunc(time.Until(w.reported.Add(logLossInterval)), w.report)
	}
}

func (w *LogWriter) report() {
	w.reporting.Lock()
	defer w.reporting.Unlock()
	w.mu.Lock()
	lost, cause := w.lost, w.cause
	if w.timer != nil {
		w.timer.Stop()
	}
	w.lost, w.timer, w.reported = 0, nil, time.Now()
	w.mu.Unlock()
	if lost > 0 {
		w.onLoss(lost, cause)
	}
}
