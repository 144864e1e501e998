package http3

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/dev/testwait"
)

// The tests here are of what only HTTP/3 has. Those of the root's test/ run over it too: see testdata/behaviour.

const patience = 30 * time.Second

var eventually = testwait.Until

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.300v, want %.300v", what, got, want)
	}
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatal("waited in vain")
	}
	return value
}

var certificate = sync.OnceValue(func() tls.Certificate {
	cert, key, _ := brisk.GenerateTestCertificate("127.0.0.1")
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		panic(err)
	}
	return pair
})

func serverTLS() *tls.Config { return &tls.Config{Certificates: []tls.Certificate{certificate()}} }

func clientTLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(certificate().Leaf)
	return &tls.Config{RootCAs: roots}
}

// A site is a server on one port, over UDP and TCP.
type site struct {
	*brisk.Server
	t    *testing.T
	addr string
}

func sayProtocol(ctx *brisk.RequestCtx) { ctx.SetBody(ctx.Request.Header.Protocol()) }

func start(t *testing.T, server *brisk.Server, options ...Option) site {
	ln, conn, err := listen("4", "127.0.0.1:0")
	must(t, err)
	return startOn(t, server, ln, conn, options...)
}

// startOn leaves out HTTP/3 if conn is nil.
func startOn(t *testing.T, server *brisk.Server, ln net.Listener, conn net.PacketConn, options ...Option) site {
	server.TLSConfig, server.Logger = serverTLS(), log.New(io.Discard, "", 0)
	var serving sync.WaitGroup
	if conn != nil {
		quic := newListener(conn, serverTLS(), options)
		serving.Go(func() { server.Serve(quic) })
		receive(t, quic.Accepting())
	}
	serving.Go(func() { server.ServeTLS(ln, "", "") })
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		ln.Close()
		must(t, server.ShutdownWithContext(ctx))
		serving.Wait()
		equal(t, "bytes left in the budget", server.Stats().BufferedBytes, 0)
	})
	return site{server, t, ln.Addr().String()}
}

func (s site) client(transport *Transport) *brisk.HostClient {
	client := &brisk.HostClient{Addr: s.addr, IsTLS: true, TLSConfig: clientTLS(), Transport: transport}
	s.t.Cleanup(client.CloseIdleConnections)
	s.t.Cleanup(transport.CloseIdleConnections)
	return client
}

func direct() *Transport { return &Transport{Direct: true, HandshakeTimeout: patience} }

func get(t *testing.T, client *brisk.HostClient, path string) string {
	t.Helper()
	_, body, err := client.GetTimeout(nil, "https://"+client.Addr+path, patience)
	must(t, err)
	return string(body)
}

// A peer writes frames itself.
type peer struct {
	*quic.Conn
	t *testing.T
}

func (s site) dial() peer {
	config := clientTLS()
	config.NextProtos = []string{"h3"}
	conn, err := quic.DialAddr(s.t.Context(), s.addr, config, &quic.Config{HandshakeIdleTimeout: patience})
	must(s.t, err)
	s.t.Cleanup(func() { conn.CloseWithError(0x100, "") })
	return peer{conn, s.t}
}

func frame(kind uint64, payload string) string {
	return string(quicvarint.Append(quicvarint.Append(nil, kind), uint64(len(payload)))) + payload
}

func data(payload string) string { return frame(0, payload) }

// headers takes lines such as "name: value".
func headers(lines ...string) string {
	var block bytes.Buffer
	encoder := qpack.NewEncoder(&block)
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		encoder.WriteField(qpack.HeaderField{Name: name, Value: value})
	}
	return frame(1, block.String())
}

func request(method, path string, lines ...string) string {
	return headers(append([]string{":method: " + method, ":scheme: https", ":authority: a.test", ":path: " + path}, lines...)...)
}

// open leaves the stream open.
func (p peer) open(frames string) *quic.Stream {
	p.t.Helper()
	stream, err := p.OpenStreamSync(p.t.Context())
	must(p.t, err)
	stream.SetDeadline(time.Now().Add(patience))
	io.WriteString(stream, frames)
	return stream
}

func (p peer) ask(frames string) string {
	stream := p.open(frames)
	stream.Close()
	return answer(stream)
}

// answer returns the status and the body of a response, or the code that ended it.
func answer(stream io.Reader) (text string) {
	for in := bufio.NewReader(stream); ; {
		kind, err := quicvarint.Read(in)
		if err == io.EOF {
			return text
		} else if err != nil {
			return describe(err)
		}
		size, _ := quicvarint.Read(in)
		payload, _ := io.ReadAll(io.LimitReader(in, int64(size)))
		if kind == 0 {
			text += string(payload)
		} else if field, _ := qpack.NewDecoder().Decode(payload)(); field.Name == ":status" {
			text += field.Value + " "
		}
	}
}

func describe(err error) string {
	if closed, ok := errors.AsType[*quic.ApplicationError](err); ok {
		return fmt.Sprintf("connection %#x", uint64(closed.ErrorCode))
	}
	if reset, ok := errors.AsType[*quic.StreamError](err); ok {
		return fmt.Sprintf("stream %#x", uint64(reset.ErrorCode))
	}
	return err.Error()
}

func (p peer) end() string {
	receive(p.t, p.Context().Done())
	return describe(context.Cause(p.Context()))
}
