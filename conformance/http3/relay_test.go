//go:build linux

package http3

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/http3"
)

// A lossyPath is one direction of a relay. It drops 2% of the packets, and holds 2% back until up to eight others have passed.
type lossyPath struct{ packets, dropped, reordered atomic.Int64 }

func (p *lossyPath) carry(seed uint64, read, write func([]byte) (int, error)) {
	random, buffer := rand.New(rand.NewPCG(seed, 0)), make([]byte, 2<<10)
	var held []byte
	for wait := 0; ; {
		n, err := read(buffer)
		if err != nil {
			return
		}
		p.packets.Add(1)
		switch fate := random.IntN(100); {
		case fate < 2:
			p.dropped.Add(1)
		case fate < 4 && held == nil:
			held, wait = bytes.Clone(buffer[:n]), 1+random.IntN(8)
		default:
			_, _ = write(buffer[:n]) // a failure is one more loss
			if wait--; wait == 0 {
				_, _ = write(held)
				held = nil
				p.reordered.Add(1)
			}
		}
	}
}

// startRelay returns the address of a relay for one client.
func startRelay(t *testing.T, server *net.UDPAddr, up, down *lossyPath) string {
	front, err := net.ListenUDP("udp4", &net.UDPAddr{IP: server.IP})
	must(t, err)
	back, err := net.DialUDP("udp4", nil, server)
	must(t, err)
	for _, conn := range []*net.UDPConn{front, back} {
		must(t, conn.SetReadBuffer(4<<20))
		t.Cleanup(func() { conn.Close() })
	}
	var client atomic.Pointer[netip.AddrPort]
	go up.carry(1, func(p []byte) (int, error) {
		n, from, err := front.ReadFromUDPAddrPort(p)
		client.Store(&from)
		return n, err
	}, back.Write)
	go down.carry(2, back.Read, func(p []byte) (int, error) { return front.WriteToUDPAddrPort(p, *client.Load()) })
	return front.LocalAddr().String()
}

func TestLargeBodiesArriveIntactThroughLossAndReordering(t *testing.T) {
	const size = 100_000_000
	s, want := start(t, nil), digest(content(size))
	var up, down lossyPath
	roots, transport := x509.NewCertPool(), &http3.Transport{Direct: true, HandshakeTimeout: patience}
	roots.AddCert(s.cert.Leaf)
	defer transport.CloseIdleConnections()
	client := &brisk.HostClient{Addr: startRelay(t, s.addr, &up, &down), IsTLS: true, TLSConfig: &tls.Config{RootCAs: roots}, Transport: transport}

	var req brisk.Request
	resp := brisk.Response{StreamBody: true}
	req.SetRequestURI(s.url(fmt.Sprint("/content?size=", size)))
	must(t, client.DoTimeout(&req, &resp, patience))
	expectText(t, digest(resp.BodyStream()), want)

	req.SetRequestURI(s.url("/digest"))
	req.Header.SetMethod("PUT")
	req.SetBodyStream(content(size), size)
	must(t, client.DoTimeout(&req, &resp, patience))
	expectText(t, string(resp.Body()), want)

	for name, p := range map[string]*lossyPath{"up": &up, "down": &down} {
		t.Logf("%s: %d packets, %d dropped, %d reordered", name, p.packets.Load(), p.dropped.Load(), p.reordered.Load())
		if p.dropped.Load() < 1000 || p.reordered.Load() < 1000 {
			t.Errorf("%s: the relay did too little harm", name)
		}
	}
}
