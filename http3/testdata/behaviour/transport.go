package test

import (
	"bufio"
	"context"
	"crypto/tls"
	"flag"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/quic-go/quic-go"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/http3"
)

// notOverHTTP3 holds the tests for every transport that cannot apply, and why.
var notOverHTTP3 = map[string]string{
	"TestServeReturnsWhenItsListenerIsClosedAndConnectionsGoOn": "the connections share the socket that it closes",
}

// alsoOverHTTP3 holds the tests for HTTP/2 that write no frames of their own.
var alsoOverHTTP3 = []string{"TestProxyBlamesNoBackendForABadHost"}

// init makes HTTP/3 the only transport of the tests that take every one, and makes those the default of -run.
func init() {
	everyTransport = []transport{{name: "http3", tls: true, http2: true, foreign: overHTTP3{}}}
	overHTTP2 = everyTransport
	files, _ := filepath.Glob("*_test.go")
	names := slices.Clone(alsoOverHTTP3)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			panic(err)
		}
		for _, test := range regexp.MustCompile(`(?ms)^func (Test\w+)\(.*?^}`).FindAllStringSubmatch(string(text), -1) {
			if strings.Contains(test[0], "eachTransport(") || strings.Contains(test[0], "everyTransport") {
				names = append(names, test[1])
			}
		}
	}
	testing.Init()
	if err := flag.Set("test.run", "^("+strings.Join(names, "|")+")$"); err != nil || len(names) == len(alsoOverHTTP3) {
		panic("found no tests for every transport")
	}
}

type overHTTP3 struct{}

// A packetListener stands for a UDP socket where the tests keep a listener.
type packetListener struct {
	net.Listener
	conn net.PacketConn
}

func (l packetListener) Addr() net.Addr { return l.conn.LocalAddr() }
func (l packetListener) Close() error   { return l.conn.Close() }

func (overHTTP3) protocol() string { return "HTTP/3.0" }

func (overHTTP3) listen(t *testing.T) net.Listener {
	for name, why := range notOverHTTP3 {
		if strings.HasPrefix(t.Name()+"/", name+"/") {
			t.Skip(why)
		}
	}
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	return packetListener{conn: conn}
}

var pair = sync.OnceValues(func() (tls.Certificate, error) { return tls.X509KeyPair(testCertificate()) })

func (overHTTP3) serve(server *brisk.Server, ln net.Listener) error {
	cert, err := pair()
	if err != nil {
		return err
	}
	return http3.Serve(server, ln.(packetListener).conn, &tls.Config{Certificates: []tls.Certificate{cert}})
}

func (overHTTP3) connect(s *site) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	config := clientTLS()
	config.NextProtos = []string{"h3"}
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	conn, err := quic.Dial(ctx, socket, s.listener.Addr(), config, &quic.Config{HandshakeIdleTimeout: patience, EnableStreamResetPartialDelivery: true})
	if err != nil {
		socket.Close()
		return nil, err
	}
	context.AfterFunc(conn.Context(), func() { socket.Close() })
	return translateQUIC(conn), nil
}

func (overHTTP3) statusWith(s *site, field string) string {
	p := s.dial()
	defer p.Close()
	stream, err := p.Conn.(quicText).conn.OpenStream()
	must(s.t, err)
	stream.Write(h3Fields([]string{":method: GET", ":scheme: https", ":authority: example.test", ":path: /", field}))
	stream.Close()
	_, payload, err := readH3Frame(bufio.NewReader(stream))
	must(s.t, err)
	status, _ := readH3Fields(payload)
	return status
}

func (overHTTP3) equip(s *site, client *brisk.HostClient) {
	transport := &http3.Transport{Direct: true, HandshakeTimeout: patience}
	client.Addr, client.Dial, client.Transport = s.listener.Addr().String(), nil, transport
	s.t.Cleanup(transport.CloseIdleConnections)
}
