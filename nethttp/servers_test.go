package nethttp_test

import (
	"bufio"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/adaptor"
	"github.com/brisk/brisk/nethttp"
)

// patience bounds the waits of a test that fails.
const patience = 30 * time.Second

var quiet = log.New(io.Discard, "", 0)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func receive[T any](t *testing.T, c <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-c:
	case <-time.After(patience):
		t.Fatal("nothing came")
	}
	return value
}

// A server is what *http.Server and *nethttp.Server have in common.
type server interface {
	Serve(net.Listener) error
	ServeTLS(l net.Listener, certFile, keyFile string) error
	Close() error
	SetKeepAlivesEnabled(bool)
	RegisterOnShutdown(func())
	Shutdown(ctx context.Context) error
}

// converted returns a nethttp.Server with the fields of config.
func converted(config *http.Server) *nethttp.Server {
	s := new(nethttp.Server)
	for field, value := range reflect.ValueOf(config).Elem().Fields() {
		if field.IsExported() {
			reflect.ValueOf(s).Elem().FieldByName(field.Name).Set(value)
		}
	}
	return s
}

func protocols(http1, h2c bool) *http.Protocols {
	var p http.Protocols
	p.SetHTTP1(http1)
	p.SetUnencryptedHTTP2(h2c)
	return &p
}

// An opaqueListener keeps connections off the engine.
type opaqueListener struct{ net.Listener }

// A rig is one way to run a server: on net/http, which shows that the test expects what it does, or on either path of brisk.
type rig string

const (
	standard rig = "net-http"
	engine   rig = "engine"
	portable rig = "portable"
	adapted  rig = "adaptor"
)

func (r rig) newServer(config *http.Server) server {
	if config.ErrorLog == nil {
		config.ErrorLog = quiet
	}
	if r == standard {
		return config
	}
	return converted(config)
}

func (r rig) listen() net.Listener {
	ln := must(net.Listen("tcp", "127.0.0.1:0"))
	if r == portable {
		return opaqueListener{ln}
	}
	return ln
}

// start serves until the test ends, by default in HTTP/1 and cleartext HTTP/2, and returns the address.
func (r rig) start(t *testing.T, config *http.Server) (string, server) {
	ln := r.listen()
	if r == adapted {
		s := &brisk.Server{Handler: adaptor.NewFastHTTPHandler(config.Handler), H2C: true, StreamRequestBody: true, Logger: quiet, NoDefaultServerHeader: true}
		go s.Serve(ln)
		t.Cleanup(func() { s.Shutdown() })
		return ln.Addr().String(), nil
	}
	if config.Protocols == nil {
		config.Protocols = protocols(true, true)
	}
	s := r.newServer(config)
	go s.Serve(ln)
	t.Cleanup(func() { s.Close() })
	return ln.Addr().String(), s
}

func (r rig) serve(t *testing.T, handler http.HandlerFunc) string {
	addr, _ := r.start(t, &http.Server{Handler: handler})
	return addr
}

func eachRig(t *testing.T, test func(*testing.T, rig), more ...rig) {
	for _, r := range append([]rig{standard, engine, portable}, more...) {
		t.Run(string(r), func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func newClient(t *testing.T, http2 bool) *http.Client {
	transport := &http.Transport{Protocols: protocols(!http2, http2), DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

func eachRigAndProtocol(t *testing.T, test func(*testing.T, rig, *http.Client), more ...rig) {
	eachRig(t, func(t *testing.T, r rig) {
		t.Run("http1", func(t *testing.T) { test(t, r, newClient(t, false)) })
		t.Run("http2", func(t *testing.T) { test(t, r, newClient(t, true)) })
	}, more...)
}

// send writes text on a new connection.
func send(t *testing.T, addr, text string) (net.Conn, *bufio.Reader) {
	c := must(net.Dial("tcp", addr))
	t.Cleanup(func() { c.Close() })
	c.SetDeadline(time.Now().Add(patience))
	must(io.WriteString(c, text))
	return c, bufio.NewReader(c)
}

func bodyOf(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return string(body)
}

const get = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
