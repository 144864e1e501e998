package nethttp_test

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

var scripts = flag.Uint64("scripts", 250, "how many generated handlers the differential test plays on each server and protocol")

// A player plays scripts on one server, one at a time.
type player struct {
	addr    string
	adaptor bool
	current atomic.Pointer[script]
	saw     chan []string
	client  *http.Client // for HTTP/2
	conn    net.Conn     // for HTTP/1; kept for as long as the server says that it may be
	in      *bufio.Reader
}

func newPlayer(t *testing.T, r rig, adaptor bool) *player {
	p := &player{saw: make(chan []string, 1), client: newClient(t, true), adaptor: adaptor}
	p.addr = r.serve(t, func(w http.ResponseWriter, r *http.Request) {
		var saw []string
		defer func() { p.saw <- saw }()
		p.current.Load().play(w, r, &saw)
	})
	t.Cleanup(p.hangUp)
	return p
}

func (p *player) hangUp() {
	if p.conn != nil {
		p.conn.Close()
		p.conn = nil
	}
}

func (s *script) wire() []byte {
	version := "1.1"
	if s.http10 {
		version = "1.0"
	}
	b := fmt.Appendf(nil, "%s %s HTTP/%s\r\nHost: Example.test\r\n", s.method, s.target, version)
	for _, line := range s.lines {
		b = append(b, line+"\r\n"...)
	}
	switch half := len(s.body) / 2; {
	case s.chunked && half > 0:
		return fmt.Appendf(b, "Transfer-Encoding: chunked\r\nTrailer: X-Check\r\n\r\n%x\r\n%s\r\n%x\r\n%s\r\n0\r\nX-Check: 1\r\n\r\n", half, s.body[:half], len(s.body)-half, s.body[half:])
	case s.body != "":
		b = fmt.Appendf(b, "Content-Length: %d\r\n", len(s.body))
	}
	return append(b, "\r\n"+s.body...)
}

// overHTTP1 returns what the client and the handler saw.
func (p *player) overHTTP1(t *testing.T, s *script) (client string, handler []string) {
	if p.conn == nil {
		p.conn = must(net.Dial("tcp", p.addr))
		p.in = bufio.NewReader(p.conn)
	}
	p.conn.SetDeadline(time.Now().Add(patience))
	sent, conn := make(chan error, 1), p.conn
	go func() {
		_, err := conn.Write(s.wire())
		sent <- err
	}()
	resp, err := http.ReadResponse(p.in, &http.Request{Method: s.method})
	for ; err == nil && resp.StatusCode < 200; resp, err = http.ReadResponse(p.in, &http.Request{Method: s.method}) {
		if !p.adaptor {
			client += fmt.Sprintln(resp.Status, resp.Header)
		}
	}
	client += p.describe(resp, err, s.http10)
	handler = receive(t, p.saw)
	if strings.HasSuffix(client, "failed") || resp.Close || p.adaptor && (s.body != "" || s.panics()) {
		p.hangUp()
	} else if receive(t, sent) != nil || !p.adaptor && !p.answersAgain() {
		p.hangUp()
		client += ended
	}
	return client, handler
}

// ended marks a connection that was closed though the response did not say so. net/http does that in cases where brisk need not.
const ended = "and the connection ended"

func (p *player) answersAgain() bool {
	io.WriteString(p.conn, "OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n")
	resp, err := http.ReadResponse(p.in, nil)
	return err == nil && resp.StatusCode == http.StatusOK
}

func (s *script) panics() bool { return strings.Contains(s.String(), "panic") }

func (p *player) overHTTP2(t *testing.T, s *script) (client string, handler []string) {
	var interim bytes.Buffer
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
		if status != http.StatusContinue { // brisk leaves that out if the body has come
			fmt.Fprintln(&interim, status, header)
		}
		return nil
	}})
	req := must(http.NewRequestWithContext(ctx, s.method, "http://"+p.addr+s.target, strings.NewReader(s.body)))
	req.Host = "Example.test"
	for _, line := range s.lines {
		name, value, _ := strings.Cut(line, ": ")
		req.Header.Add(name, value)
	}
	if s.chunked {
		req.ContentLength, req.Trailer = -1, http.Header{"X-Check": {"1"}}
	}
	resp, err := p.client.Do(req)
	client = p.describe(resp, err, false)
	handler = receive(t, p.saw)
	if s.panics() && (client == "failed" || s.method == "HEAD" || resp.StatusCode == 204 || resp.StatusCode == 304) {
		return "failed", handler // the reset may overtake what was sent before it
	}
	return interim.String() + client, handler
}

func (p *player) describe(resp *http.Response, err error, http10 bool) string {
	if err != nil {
		return "failed"
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return "failed"
	}
	if date := resp.Header["Date"]; len(date) == 1 && !strings.Contains(date[0], "2006") {
		date[0] = "now"
	}
	if p.adaptor { // it holds more of a body back, and has brisk's reason phrases
		resp.Header.Del("Content-Length")
		resp.Header.Del("Connection")
		if resp.StatusCode == http.StatusNotModified {
			resp.Header.Del("Content-Type")
		}
		return fmt.Sprintln(resp.StatusCode, resp.Header, digest(body), resp.Trailer)
	}
	if resp.ProtoMajor == 2 && (resp.StatusCode == http.StatusNoContent || resp.StatusCode == http.StatusNotModified) {
		resp.ContentLength, resp.Trailer = 0, nil // brisk ends the stream with the header (RFC 9110, 15.3.5 and 15.4.5)
	}
	if http10 && resp.Close {
		resp.Header.Del("Connection") // brisk says what goes without saying
	}
	return fmt.Sprintln(resp.Proto, resp.Status, resp.Header, resp.ContentLength, resp.TransferEncoding, resp.Close, digest(body), resp.Trailer)
}

func TestGeneratedHandlersBehaveAsOnNetHTTP(t *testing.T) {
	for _, r := range []rig{engine, portable, adapted} {
		for protocol, play := range map[string]func(*player, *testing.T, *script) (string, []string){"http1": (*player).overHTTP1, "http2": (*player).overHTTP2} {
			t.Run(string(r)+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				theirs, ours, failures := newPlayer(t, standard, r == adapted), newPlayer(t, r, r == adapted), 0
				for seed := uint64(0); seed < *scripts && failures < 4; seed++ {
					s := generate(seed<<8|uint64(r[0]), protocol == "http2", r == adapted)
					theirs.current.Store(s)
					ours.current.Store(s)
					wantClient, wantHandler := play(theirs, t, s)
					gotClient, gotHandler := play(ours, t, s)
					if gotClient != wantClient && gotClient+ended != wantClient {
						failures++
						t.Errorf("script %d: %v\nthe client saw %s\n  and not      %s", seed, s, gotClient, wantClient)
					} else if got, want := strings.Join(gotHandler, "\n"), strings.Join(wantHandler, "\n"); got != want {
						failures++
						t.Errorf("script %d: %v\nthe handler saw\n%s\nand not\n%s", seed, s, got, want)
					}
				}
			})
		}
	}
}
