package proxydial

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// An answerer is a proxy that says the same whatever it is asked.
type answerer struct {
	net.Conn
	answer *strings.Reader
}

func (a answerer) Read(p []byte) (int, error)    { return a.answer.Read(p) }
func (answerer) Write(p []byte) (int, error)     { return len(p), nil }
func (answerer) SetReadDeadline(time.Time) error { return nil }

func FuzzAnswerToConnect(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\n\r\ntunnel")
	f.Add("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nhitunnel")
	f.Add("HTTP/1.1 407 Who?\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, answer string) {
		conn := answerer{answer: strings.NewReader(answer)}
		err := askHTTP(conn, nil, "a.test:443")
		rest, _ := io.ReadAll(conn)
		taken := answer[:len(answer)-len(rest)]
		if len(taken) > maxAnswer+1 {
			t.Fatalf("it read %d bytes", len(taken))
		}
		if err != nil {
			return
		}
		if !strings.Contains(taken, " 2") {
			t.Fatalf("%q passed for consent", taken)
		}
		conn = answerer{answer: strings.NewReader(taken)}
		if err := askHTTP(conn, nil, "a.test:443"); err != nil || conn.answer.Len() > 0 {
			t.Fatalf("without the tunnel's bytes, %q gives %v and leaves %d", taken, err, conn.answer.Len())
		}
	})
}
