package test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/brisk/brisk"
)

// A wireCase is one line of testdata/wirecheck.jsonl: raw bytes for an echo server, and the outcomes that are allowed.
type wireCase struct {
	Name      string
	Send      []wireChunk
	HalfClose bool `json:"half_close"`
	Expect    []wireOutcome
}

type wireOutcome struct {
	Responses []wireResponse
	Then      string // "open" or "closed"
}

type wireResponse struct {
	Status   []string // "200", or a class such as "4xx"
	Headers  map[string][]wireChunk
	Body     []wireChunk // nil: not compared
	Head     bool        // it answers HEAD
	Optional bool
}

// A wireChunk is a JSON string, each character of which is a byte, or an object with these fields.
type wireChunk struct {
	Text  string
	Times int  // repeat Text, with {i} replaced by a six-digit counter
	Drip  bool // write one byte at a time
	Pause int  `json:"pause_ms"`
	Await bool // wait for the next response
}

func (c *wireChunk) UnmarshalJSON(b []byte) error {
	type object wireChunk
	if json.Unmarshal(b, &c.Text) != nil {
		if err := json.Unmarshal(b, (*object)(c)); err != nil {
			return err
		}
	}
	var unit, text []byte
	for _, r := range c.Text {
		unit = append(unit, byte(r))
	}
	for i := range max(c.Times, 1) {
		text = append(text, bytes.ReplaceAll(unit, []byte("{i}"), fmt.Appendf(nil, "%06d", i))...)
	}
	c.Text = string(text)
	return nil
}

func wireText(chunks []wireChunk) (text string) {
	for _, c := range chunks {
		text += c.Text
	}
	return text
}

var wireCases = sync.OnceValues(func() (cases []wireCase, err error) {
	file, err := os.ReadFile("testdata/wirecheck.jsonl")
	for line := range bytes.Lines(file) {
		cases = append(cases, wireCase{})
		err = errors.Join(err, json.Unmarshal(line, &cases[len(cases)-1]))
	}
	return cases, err
})

func wireEcho(ctx *brisk.RequestCtx) {
	ctx.Response.Header.SetBytesV("X-Method", ctx.Method())
	ctx.Response.Header.SetBytesV("X-Target", ctx.RequestURI())
	ctx.Response.Header.SetBytesV("X-Probe", bytes.Join(ctx.Request.Header.PeekAll("X-Probe"), []byte(", ")))
	echoBody(ctx)
}

func TestWireCases(t *testing.T) {
	eachUnderLoad(t, overHTTP1, func(t *testing.T, tr transport) { playWireCases(t, tr.handle(t, wireEcho), false) })
}

func TestWireCasesSentOneByteAtATime(t *testing.T) {
	eachUnderLoad(t, overHTTP1, func(t *testing.T, tr transport) { playWireCases(t, tr.handle(t, wireEcho), true) })
}

// A socket may join bytes that were sent apart, and this cannot. It runs alone, since a megabyte is a million reads.
func TestWireCasesReadOneByteAtATime(t *testing.T) {
	s := &site{Server: &brisk.Server{Handler: wireEcho, Logger: new(logBook)}, t: t, listener: portableTCP.listen(t)}
	go s.Serve(oneByteListener{s.listener})
	defer s.Shutdown()
	playWireCases(t, s, false)
}

type oneByteListener struct{ net.Listener }

type oneByteConn struct {
	*net.TCPConn
	in io.Reader
}

func (l oneByteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return oneByteConn{conn.(*net.TCPConn), iotest.OneByteReader(bufio.NewReader(conn))}, nil
}

func (c oneByteConn) Read(p []byte) (int, error) { return c.in.Read(p) }

func playWireCases(t *testing.T, s *site, drip bool) {
	cases, err := wireCases()
	must(t, err)
	var players sync.WaitGroup
	for _, c := range cases {
		players.Go(func() {
			var faults error
			for _, outcome := range c.Expect {
				err := c.play(s, outcome, drip)
				if err == nil {
					return
				}
				faults = errors.Join(faults, err)
			}
			t.Errorf("%s: %v", c.Name, faults)
		})
	}
	players.Wait()
}

func (c wireCase) play(s *site, outcome wireOutcome, drip bool) error {
	conn, err := s.connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	answered, sent := make(chan struct{}, len(outcome.Responses)), make(chan struct{})
	defer close(answered)
	go func() {
		defer close(sent)
		c.write(&peer{Conn: conn}, drip, answered)
	}()

	in := bufio.NewReader(conn)
	for i, want := range outcome.Responses {
		if want.Optional && !want.comesNext(in) {
			continue
		}
		if err := want.read(in); err != nil {
			return fmt.Errorf("response %d: %w", i+1, err)
		}
		answered <- struct{}{}
	}
	if outcome.Then == "closed" {
		if rest, err := in.Peek(1); len(rest) > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
			return errors.New("the connection stayed open")
		}
		return nil
	}
	<-sent
	io.WriteString(conn, get("/further"))
	return wireResponse{Status: []string{"200"}, Headers: map[string][]wireChunk{"X-Target": {{Text: "/further"}}}}.read(in)
}

// write ignores errors: the server may answer and close early.
func (c wireCase) write(p *peer, drip bool, answered <-chan struct{}) {
	const maxDripped = 400 // of each chunk, so that a megabyte doesn't take minutes
	var pending []byte
	for i, chunk := range c.Send {
		text := []byte(chunk.Text)
		for n := 0; (drip || chunk.Drip) && len(text) > 0 && n < maxDripped; n, text = n+1, text[1:] {
			p.Write(append(pending, text[0]))
			pending = nil
			time.Sleep(time.Millisecond)
		}
		if pending = append(pending, text...); chunk.Pause > 0 || chunk.Await || i == len(c.Send)-1 {
			p.Write(pending)
			pending = nil
		}
		if time.Sleep(time.Duration(chunk.Pause) * time.Millisecond); chunk.Await {
			<-answered
		}
	}
	if c.HalfClose {
		p.closeWrite()
	}
}

func (want wireResponse) comesNext(in *bufio.Reader) bool {
	line, err := in.Peek(len("HTTP/1.1 200"))
	return err == nil && slices.ContainsFunc(want.Status, func(status string) bool {
		return bytes.HasPrefix(line, []byte("HTTP/1.1 "+strings.TrimRight(status, "x")))
	})
}

func (want wireResponse) read(in *bufio.Reader) error {
	if !want.comesNext(in) {
		line, err := in.ReadString('\n')
		return fmt.Errorf("got %q (%v), want %s", line, err, want.Status)
	}
	req := &http.Request{Method: "GET"}
	if want.Head {
		req.Method = "HEAD"
	}
	resp, err := http.ReadResponse(in, req)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	resp.Header["Transfer-Encoding"] = resp.TransferEncoding
	for name, value := range want.Headers {
		if got := strings.Join(resp.Header.Values(name), ", "); got != wireText(value) {
			return fmt.Errorf("%s is %.80q, want %.80q", name, got, wireText(value))
		}
	}
	if want.Body != nil && string(body) != wireText(want.Body) {
		return fmt.Errorf("the body is %.80q, want %.80q", body, wireText(want.Body))
	}
	return nil
}
