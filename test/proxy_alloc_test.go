//go:build !race && !briskdebug

package test

import (
	"bytes"
	"testing"
)

func TestProxyingASmallReplyAllocatesNothing(t *testing.T) {
	inTurn(t, []transport{engineTCP, portableTCP, engineUnix}, func(t *testing.T, tr transport) { // crypto/tls allocates when it reads
		if !hasEngine {
			t.Skip("counted on the engine")
		}
		p := tr.proxyTo(t, engineTCP.handle(t, sayOK).listener.Addr().String()).dial()
		request, answer := []byte(get("/a?b", "Connection: keep-alive", "Accept: */*")), make([]byte, 1024)
		ask := func() {
			p.Write(request)
			if n, err := p.Read(answer); !bytes.HasSuffix(answer[:n], []byte("\r\n\r\nok")) {
				t.Fatalf("got %q, %v", answer[:n], err)
			}
		}
		equal(t, "allocations", testing.AllocsPerRun(1000, ask), 0)
	})
}
