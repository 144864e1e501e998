package gateway

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/config"
	"github.com/brisk/brisk/internal/autotls"
	"github.com/brisk/brisk/internal/serve"
)

// The connections of a listener that a reload has removed drain as those of a prefork worker do.
const (
	removedIdleGrace   = 3 * time.Second
	removedUndisturbed = 5 * time.Minute
	removedLimit       = removedUndisturbed + 30*time.Second
)

// A listener is an open address. It outlives the configs that name it.
type listener struct {
	net.Listener
	server *brisk.Server
	admin  bool
	front  atomic.Pointer[front]
}

// A front is what one config has a listener do.
type front struct {
	handler     brisk.RequestHandler
	certificate certificateFunc // nil without TLS
}

func (g *Gateway) serve(ln net.Listener, c config.Listener, first *front) *listener {
	l := &listener{Listener: ln, admin: c.Admin}
	l.front.Store(first)
	l.server = &brisk.Server{
		Handler: func(ctx *brisk.RequestCtx) { l.front.Load().handler(ctx) },
		Logger:  g.logger, StreamRequestBody: !c.Admin, HTTP2: c.TLS, H2C: !c.TLS,
	}
	if !c.Admin {
		g.log.Watch(l.server)
	}
	run := l.server.Serve
	if c.TLS {
		l.server.TLSConfig = &tls.Config{
			NextProtos:     []string{"h2", "http/1.1", autotls.Protocol},
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) { return l.front.Load().certificate(hello) },
		}
		run = func(ln net.Listener) error { return l.server.ServeTLS(ln, "", "") }
	}
	go func() {
		if err := run(ln); err != nil {
			g.logger.Printf("brisk: %v is no longer served: %v", c.Address, err)
		}
	}()
	return l
}

// remove returns once the port is closed. Its connections drain in the background.
func (g *Gateway) remove(l *listener) {
	servers := serve.Serving(l.Addr()) // Server has no way to shut down without telling its streams at once
	if len(servers) == 0 {
		l.Close()
	}
	g.removed.Store(l, nil)
	for _, server := range servers {
		closed := make(chan struct{})
		go func() {
			defer g.removed.Delete(l)
			ctx, cancel := context.WithTimeout(context.Background(), removedLimit)
			defer cancel()
			how := serve.Drain{IdleGrace: removedIdleGrace, Undisturbed: removedUndisturbed, Begun: func() { close(closed) }}
			if server.Shutdown(ctx, how) != nil {
				g.logger.Printf("brisk: cut off what was still open on %v, %v after a reload removed it", l.Addr(), removedLimit)
			}
		}()
		<-closed
	}
}

func (l *listener) shutdown(ctx context.Context) error {
	defer l.Close() // in case the server had yet to take it
	return l.server.ShutdownWithContext(ctx)
}
