// Package accesslog is the command's access log, whose file and format can change while requests are in flight.
// It may import package middleware and those below it.
package accesslog

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/middleware"
)

// ParseFormat takes "text", "json" or "combined", in any case.
func ParseFormat(name string) (middleware.LogFormat, error) {
	switch strings.ToLower(name) {
	case "text":
		return middleware.LogText, nil
	case "json":
		return middleware.LogJSON, nil
	case "combined":
		return middleware.LogCombined, nil
	}
	return 0, errors.New(`give "text", "json" or "combined"`)
}

// An Output is an open destination, and its format.
type Output struct {
	write func(*brisk.Outcome)
	queue *middleware.LogWriter
	file  *middleware.LogFile // nil for standard output
}

// Open opens the named file, or takes stdout for "" and "-". logger is told of lost lines and of a failure to reopen.
// Only the combined format has the query, as its readers expect.
func Open(name string, format middleware.LogFormat, stdout io.Writer, logger brisk.Logger) (_ *Output, err error) {
	o, out := new(Output), stdout
	if name != "" && name != "-" {
		o.file, err = middleware.OpenLogFile(name, func(err error) {
			logger.Printf("brisk: cannot reopen the access log, so it goes on in the old file: %v", err)
		})
		if err != nil {
			return nil, err
		}
		out = o.file
	}
	o.queue = middleware.NewLogWriter(out, func(lines int, cause error) {
		logger.Printf("brisk: lines lost from the access log: %d (%s)", lines, errs.Text(cause))
	})
	o.write = middleware.AccessLogFunc(middleware.AccessLogConfig{Output: o.queue, Format: format, Query: format == middleware.LogCombined})
	return o, nil
}

// Close writes what is queued. Call it for an Output that is never given to [Log.Use]. A nil one is ignored.
func (o *Output) Close() {
	if o == nil {
		return
	}
	o.queue.Close()
	if o.file != nil {
		o.file.Close()
	}
}

// A Log writes each request to the Output that it has when the request ends, and reopens a rotated file at SIGHUP.
// Keep one for the life of the process. The zero value has no Output. Any goroutine may call its methods.
type Log struct {
	mu      sync.RWMutex // held for reading while a line is queued, so that none goes to a closed Output
	output  atomic.Pointer[Output]
	hangUps sync.Once
}

// Use makes o the Output, or turns the log off if it is nil, and closes the previous one. No line is lost in between.
func (l *Log) Use(o *Output) {
	if o != nil && o.file != nil {
		l.hangUps.Do(l.watchHangUps)
	}
	l.mu.Lock()
	old := l.output.Swap(o)
	l.mu.Unlock()
	old.Close()
}

// Close writes what is queued. Call it when the servers have stopped.
func (l *Log) Close() { l.Use(nil) }

// Watch logs the requests of s, those that it rejects included. It wraps s.Handler, so call it before serving.
func (l *Log) Watch(s *brisk.Server) {
	write, next := l.write, s.Handler
	s.OnReject(write)
	s.Handler = func(ctx *brisk.RequestCtx) {
		if l.output.Load() != nil {
			ctx.OnEnd(write)
		}
		next(ctx)
	}
}

func (l *Log) write(outcome *brisk.Outcome) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if o := l.output.Load(); o != nil {
		o.write(outcome)
	}
}

func (l *Log) watchHangUps() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	go func() {
		for range signals {
			if o := l.output.Load(); o != nil && o.file != nil {
				o.file.Reopen()
			}
		}
	}()
}
