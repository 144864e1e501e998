package differential

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/pires/go-proxyproto"

	"github.com/brisk/brisk/middleware"
)

const proxyV2Signature = "\r\n\r\n\x00\r\nQUIT\n"

var (
	proxiedV4   = oneOf("192.0.2.7", "10.0.0.1", "0.0.0.0", "255.255.255.255")
	proxiedV6   = oneOf("2001:db8::1", "::1", "::ffff:192.0.2.7", "FFFF:ffff:ffff:ffff:ffff:ffff:ffff:ffff")
	proxiedHost = either(proxiedV4, proxiedV6, oneOf("", "01.2.3.4", "1.2.3", "256.0.0.1", "fe80::1%eth0", "[::1]", "a.test"))
	proxiedPort = oneOf(" 1", " 80", " 443", " 8080", " 65535", " 0", " 65536", " 080", " +1", "  1", "")
	space       = oneOf(" ")
	proxyLine   = joined(either(
		joined(oneOf("PROXY TCP4 "), proxiedV4, space, proxiedV4, proxiedPort, proxiedPort),
		joined(oneOf("PROXY TCP6 "), proxiedV6, space, proxiedV6, proxiedPort, proxiedPort),
		joined(oneOf("PROXY ", "PROXY ", "PROXY", "proxy "), oneOf("TCP4 ", "TCP6 ", "UDP4 ", "UNKNOWN "), proxiedHost, space, proxiedHost, upTo(3, proxiedPort)),
		joined(oneOf("PROXY UNKNOWN"), oneOf("", "X", " "+strings.Repeat("x", 91), " "+strings.Repeat("x", 92)))),
		oneOf("\r\n", "\r\n", "\r\n", "\r\n", "\n", " \r\n"))
)

// proxyBlock makes a header of version 2, with random bytes for its addresses and extensions.
func proxyBlock(r *rand.Rand) string {
	body := make([]byte, pick(r, []int{0, 11, 12, 12, 19, 35, 36, 36, 50, 216, 300, 4080}))
	for i := range body {
		body[i] = byte(r.IntN(256))
	}
	command := pick(r, []byte{0x21, 0x21, 0x21, 0x21, 0x20, 0x22, 0x11})
	kind := pick(r, []byte{0x11, 0x11, 0x21, 0x21, 0x00, 0x12, 0x22, 0x31, 0x41, 0x13})
	return proxyV2Signature + string(binary.BigEndian.AppendUint16([]byte{command, kind}, uint16(len(body)))) + string(body)
}

// damaged sometimes changes one byte of what s gives, or cuts it short.
func damaged(s source) source {
	return func(r *rand.Rand) string {
		text := s(r)
		switch i := r.IntN(min(len(text), 60)); r.IntN(10) {
		case 0:
			return text[:i] + anyByte(r) + text[i+1:]
		case 1:
			return text[:i]
		}
		return text
	}
}

type oneConnListener struct {
	net.Listener
	conn net.Conn
}

func (l oneConnListener) Accept() (net.Conn, error) { return l.conn, nil }

const refused = "refused"

// readByBrisk returns the two addresses and what follows the header. The input comes in two pieces.
func readByBrisk(text string, cut int) string {
	ln := middleware.ProxyListener(oneConnListener{conn: newScriptedConn(text[:cut], text[cut:])},
		middleware.ProxyListenerConfig{TrustedProxies: []string{"192.0.2.2"}})
	conn, _ := ln.Accept()
	rest, err := io.ReadAll(conn)
	if err != nil {
		return refused
	}
	return fmt.Sprintf("%v %v %q", conn.RemoteAddr(), conn.LocalAddr(), rest)
}

func readByProxyproto(text string) string {
	in := bufio.NewReaderSize(strings.NewReader(text), len(text))
	header, err := proxyproto.Read(in)
	if err != nil {
		return refused
	}
	own := newScriptedConn()
	remote, local := own.RemoteAddr(), own.LocalAddr()
	if from, to, ok := header.TCPAddrs(); ok && header.Command.IsProxy() { // a receiver may ignore other families
		remote, local = from, to
	}
	rest, _ := io.ReadAll(in)
	return fmt.Sprintf("%v %v %q", remote, local, rest)
}

// addressesAreUnused reports whether text starts a header of version 2 that is LOCAL, or of no TCP family.
// brisk then skips the whole block, and go-proxyproto also checks its family and its length.
func addressesAreUnused(text string) bool {
	block, ok := strings.CutPrefix(text, proxyV2Signature)
	return ok && len(block) > 1 && (block[0] == 0x20 || block[0] == 0x21 && block[1] != 0x11 && block[1] != 0x21 && block[1]>>4 <= 3 && block[1]&0xf <= 2)
}

func TestPROXYHeadersAreReadAsByGoProxyproto(t *testing.T) {
	r, accepted, total := rand.New(rand.NewPCG(*seed, 0)), 0, 10000**scale
	for range total {
		text := damaged(either(proxyLine, proxyBlock))(r) + "GET / HTTP/1.1\r\n"
		got, want := readByBrisk(text, r.IntN(len(text))), readByProxyproto(text)
		switch {
		case got == want && got != refused:
			accepted++
		case got == want:
		case want == refused && addressesAreUnused(text) && strings.HasPrefix(got, "192.0.2.2:1234 192.0.2.1:80 "):
		default:
			t.Fatalf("%.200q\n        brisk: %.200s\ngo-proxyproto: %.200s", text, got, want)
		}
	}
	if t.Logf("both accepted %d of %d", accepted, total); accepted < total/5 {
		t.Error("too few headers were valid")
	}
}
