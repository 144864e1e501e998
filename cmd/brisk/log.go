package main

import (
	"fmt"
	"io"
	"log"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/middleware"
)

// logFlags ask for an access log. Each of them turns it on.
type logFlags struct {
	on, json bool
	file     string
}

func (l *logFlags) define(f *flagSet) {
	f.toggle(&l.on, "log", "log each request to standard output")
	f.text(&l.file, "log-file FILE", "append that log to a file instead")
	f.toggle(&l.json, "log-json", "write that log as JSON lines")
}

// apply wraps s.Handler. Call done when the server has stopped.
func (l *logFlags) apply(s *brisk.Server, c console) (done func(), err error) {
	if !l.on && !l.json && l.file == "" {
		return func() {}, nil
	}
	out, closeOut := c.out, func() {}
	if l.file != "" && l.file != "-" {
		file, err := openLogFile(l.file, s.Logger)
		if err != nil {
			return nil, fmt.Errorf("cannot write -log-file %s: %w", l.file, withoutPath(err))
		}
		out, closeOut = file, file.close
	}
	queue := middleware.NewLogWriter(out, func(lines int, cause error) {
		s.Logger.Printf("brisk: lines lost from the access log: %d (%s)", lines, errs.Text(cause))
	})
	var format slog.Handler = slog.NewTextHandler(queue, nil)
	if l.json {
		format = slog.NewJSONHandler(queue, nil)
	}
	s.Handler = middleware.AccessLog(middleware.AccessLogConfig{Logger: slog.New(format), Server: s})(s.Handler)
	return func() { queue.Close(); closeOut() }, nil
}

// forServing returns a console that cannot stall or end a server, whatever becomes of the terminal
// or the pipes behind it. Call done when the server has stopped.
func (c console) forServing() (_ console, done func()) {
	signal.Ignore(syscall.SIGPIPE, syscall.SIGHUP) // a log file and a prefork master ask for SIGHUP later
	var queue *middleware.LogWriter
	queue = middleware.NewLogWriter(c.err, func(lines int, cause error) {
		newLogger(queue).Printf("brisk: lines lost from standard error: %d (%s)", lines, errs.Text(cause))
	})
	c.err = queue
	return c, func() { queue.Close() }
}

func newLogger(w io.Writer) *log.Logger { return log.New(w, "", log.LstdFlags) }
