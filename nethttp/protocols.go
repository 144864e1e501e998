package nethttp

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/exchange"
)

func (s *Server) protocols() (p http.Protocols) {
	if s.Protocols != nil {
		return *s.Protocols
	}
	_, ownHTTP2 := s.TLSNextProto["h2"]
	p.SetHTTP1(true)
	p.SetHTTP2(ownHTTP2 || s.TLSNextProto == nil && !slices.Contains(strings.Split(os.Getenv("GODEBUG"), ","), "http2server=0"))
	return p
}

// offer returns a copy of names, for ALPN, that has just those of HTTP's versions that are in p.
func offer(names []string, p http.Protocols) []string {
	names = slices.Clone(names)
	set := func(name string, wanted bool) {
		if !wanted {
			names = slices.DeleteFunc(names, func(other string) bool { return other == name })
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	set("h2", p.HTTP2())
	set("http/1.1", p.HTTP1())
	return names
}

// nextProtocol implements Hooks.Protocol. A connection that has agreed on a protocol which nobody serves is closed.
func (s *service) nextProtocol(c *exchange.Conn, name string) func(net.Conn) error {
	own := s.server.TLSNextProto[name]
	if name == "" || name == "http/1.1" || name == "http/1.0" || name == "h2" && own == nil && s.protocols.HTTP2() {
		return nil
	}
	return func(nc net.Conn) error {
		if secure, ok := nc.(*tls.Conn); ok && own != nil {
			own(s.standard, secure, protocolHandler{s, c})
		}
		return nil
	}
}

// A protocolHandler is the handler for a function in TLSNextProto. It fills in what that leaves out of a request.
type protocolHandler struct {
	service *service
	conn    *exchange.Conn
}

// BaseContext is how golang.org/x/net/http2 gets the connection's context.
func (h protocolHandler) BaseContext() context.Context { return h.conn.Scope.Context }

func (h protocolHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	remote, state := h.conn.Scope.Peer(h.conn)
	if r.RemoteAddr == "" {
		r.RemoteAddr = remote
	}
	if r.TLS == nil {
		r.TLS = state
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	h.service.handlerFor(r).ServeHTTP(w, r)
}
