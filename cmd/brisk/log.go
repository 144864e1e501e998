package main

import (
	"fmt"
	"io"
	"log"
	"net/netip"
	"os/signal"
	"syscall"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/accesslog"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/middleware"
)

// logFlags ask for an access log. Each of them but requestID turns it on.
type logFlags struct {
	on, json, combined bool
	file               string
	requestID          bool
}

func (l *logFlags) define(f *flagSet) {
	f.toggle(&l.on, "log", "log each request to standard output")
	f.text(&l.file, "log-file FILE", "append that log to a file instead")
	f.toggle(&l.json, "log-json", "write that log as JSON lines")
	f.toggle(&l.combined, "log-combined", "write that log in the combined format of nginx and Apache")
	f.toggle(&l.requestID, "request-id", "give each request an X-Request-Id, which the log shows")
}

func (l *logFlags) check() error {
	if l.json && l.combined {
		return usagef("give either -log-json or -log-combined, not both")
	}
	return nil
}

// apply wraps s.Handler. Call done when the server has stopped.
func (l *logFlags) apply(s *brisk.Server, c console) (done func(), err error) {
	if l.requestID {
		s.Handler = middleware.RequestID(middleware.RequestIDConfig{})(s.Handler)
	}
	format := middleware.LogText
	switch {
	case l.json:
		format = middleware.LogJSON
	case l.combined:
		format = middleware.LogCombined
	case !l.on && l.file == "":
		return func() {}, nil
	}
	output, err := accesslog.Open(l.file, format, c.out, s.Logger)
	if err != nil {
		return nil, fmt.Errorf("cannot write -log-file %s: %w", l.file, input.WithoutPath(err))
	}
	requests := new(accesslog.Log)
	requests.Use(output)
	requests.Watch(s)
	return requests.Close, nil
}

// withClientAddr gives the log the address of the client behind trusted proxies. A network that holds
// every address is left out: it would let each client choose what is logged.
func withClientAddr(next brisk.RequestHandler, trusted []netip.Prefix) brisk.RequestHandler {
	var config middleware.ClientAddrConfig
	for _, network := range trusted {
		if network.Bits() > 0 && !network.Addr().Is4In6() {
			config.TrustedProxies = append(config.TrustedProxies, network.String())
		}
	}
	if len(config.TrustedProxies) == 0 {
		return next
	}
	return middleware.ClientAddr(config)(next)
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
