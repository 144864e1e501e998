// Package gateway serves a config.Config, and changes to another while it serves.
// It may import the command's other packages, and any package of the module.
package gateway

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"sync"

	"github.com/brisk/brisk/cmd/brisk/internal/accesslog"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
)

// A ListenFunc opens a listener's address.
type ListenFunc func(config.Listener) (net.Listener, error)

// A Gateway is the servers of one process. Call its methods one at a time.
type Gateway struct {
	logger *log.Logger
	stdout io.Writer

	listeners map[config.Address]*listener
	parts     parts
	log       accesslog.Log
	logConfig config.Log

	draining chan struct{} // closed by Shutdown
	// removed holds, as keys, the listeners that a reload has closed and whose connections are still open.
	removed sync.Map
}

// New returns a Gateway that serves nothing yet. An access log may go to stdout, and all other messages go to logger.
func New(logger *log.Logger, stdout io.Writer) *Gateway {
	return &Gateway{logger: logger, stdout: stdout, listeners: map[config.Address]*listener{}, draining: make(chan struct{})}
}

// Apply serves c from now on, and calls listen for the addresses that are new. Open requests run on as they began.
// After an error nothing has changed. c must be able to replace the previous Config: see [config.Config.CanReplace].
func (g *Gateway) Apply(c *config.Config, listen ListenFunc) error {
	b := &builder{Gateway: g, config: c, next: parts{}}
	fronts, err := b.build()
	var opened map[config.Address]net.Listener
	if err == nil {
		opened, err = g.open(c, listen)
	}
	if err == nil {
		err = g.useLog(c.Log)
	}
	if err != nil {
		for _, ln := range opened {
			ln.Close()
		}
		b.next.closeExcept(g.parts)
		return err
	}

	for _, commit := range b.commits {
		commit()
	}
	for _, l := range c.Listeners {
		if ln := opened[l.Address]; ln != nil {
			g.listeners[l.Address] = g.serve(ln, l, fronts[l.Address])
		} else {
			g.listeners[l.Address].front.Store(fronts[l.Address])
		}
	}
	for address, l := range g.listeners {
		if fronts[address] == nil {
			delete(g.listeners, address)
			g.remove(l)
		}
	}
	if b.acme != nil {
		b.acme.Start()
	}
	g.parts.closeExcept(b.next)
	g.parts = b.next
	return nil
}

// open tries every new address, so that all failures are told at once.
func (g *Gateway) open(c *config.Config, listen ListenFunc) (opened map[config.Address]net.Listener, err error) {
	opened = map[config.Address]net.Listener{}
	for _, l := range c.Listeners {
		if g.listeners[l.Address] != nil {
			continue
		}
		if ln, failure := listen(l); failure != nil {
			err = errors.Join(err, failure)
		} else {
			opened[l.Address] = ln
		}
	}
	return opened, err
}

// useLog is the last step of Apply that can fail.
func (g *Gateway) useLog(wanted *config.Log) error {
	switch {
	case wanted == nil:
		g.log.Use(nil)
		g.logConfig = config.Log{}
	case *wanted != g.logConfig:
		output, err := accesslog.Open(wanted.File, wanted.Format, g.stdout, g.logger)
		if err != nil {
			return err
		}
		g.log.Use(output)
		g.logConfig = *wanted
	}
	return nil
}

// Busy reports whether any request is open.
func (g *Gateway) Busy() bool {
	for _, l := range g.allListeners() {
		if l.server.Stats().ActiveConns > 0 {
			return true
		}
	}
	return false
}

// Shutdown is Server.ShutdownWithContext for every listener. The admin listener goes last, and fails readiness meanwhile.
func (g *Gateway) Shutdown(ctx context.Context) (err error) {
	close(g.draining)
	all := g.allListeners()
	for _, admin := range []bool{false, true} {
		results, count := make(chan error), 0
		for _, l := range all {
			if l.admin == admin {
				count++
				go func() { results <- l.shutdown(ctx) }()
			}
		}
		for range count {
			err = errors.Join(err, <-results)
		}
	}
	g.parts.closeExcept(nil)
	g.log.Close()
	return err
}

func (g *Gateway) allListeners() (all []*listener) {
	for _, l := range g.listeners {
		all = append(all, l)
	}
	for l := range g.removed.Range {
		all = append(all, l.(*listener))
	}
	return all
}
