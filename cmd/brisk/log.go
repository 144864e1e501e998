package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/brisk/brisk"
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
	out, done := c.out, func() {}
	if !l.on && !l.json && l.file == "" {
		return done, nil
	}
	if l.file != "" && l.file != "-" {
		f, err := os.OpenFile(l.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640) // prefork workers share it
		if err != nil {
			return nil, fmt.Errorf("cannot write -log-file %s: %w", l.file, withoutPath(err))
		}
		out, done = f, func() { f.Close() }
	}
	var format slog.Handler = slog.NewTextHandler(out, nil)
	if l.json {
		format = slog.NewJSONHandler(out, nil)
	}
	s.Handler = middleware.AccessLog(middleware.AccessLogConfig{Logger: slog.New(format), Server: s})(s.Handler)
	return done, nil
}
