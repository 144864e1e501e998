package test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/brisk/brisk/memconn"
)

// A translator lets a test that is written in HTTP/1.1 run over HTTP/2. It turns each request into a stream,
// one at a time, and the frames that come back into text. A GOAWAY shows as "Connection: close".
type translator struct {
	*framer
	text   net.Conn
	scheme string
	frames chan http2.Frame // of streams

	changed                  sync.Cond // on framer.mu, which guards what follows
	id                       uint32
	connWindow, streamWindow int
	initialWindow            int
	reset, parting, ended    bool
}

// A translated connection is the test's end of a translator.
type translated struct {
	net.Conn
	real net.Conn
}

func (c translated) LocalAddr() net.Addr  { return c.real.LocalAddr() }
func (c translated) RemoteAddr() net.Addr { return c.real.RemoteAddr() }

func (c translated) Close() error {
	c.Conn.Close()
	return bareOf(c.real).Close()
}

func translate(t *testing.T, conn net.Conn, scheme string) net.Conn {
	pipe := memconn.NewPipeConns()
	pipe.Conn1().SetDeadline(time.Now().Add(patience))
	tr := &translator{framer: newFramer(t, conn), text: pipe.Conn2(), scheme: scheme, connWindow: 65535, initialWindow: 65535,
		frames: make(chan http2.Frame, 1<<10)}
	tr.changed.L = &tr.mu
	go tr.readFrames()
	go tr.readRequests()
	return translated{pipe.Conn1(), conn}
}

// data is a DATA frame with bytes of its own.
type data struct {
	*http2.DataFrame
	bytes []byte
	end   bool
}

func (tr *translator) readFrames() {
	defer close(tr.frames)
	for ended := false; !ended; {
		frame, err := tr.ReadFrame()
		tr.mu.Lock()
		ended = err != nil
		tr.ended = ended
		tr.note(frame)
		tr.changed.Broadcast()
		tr.mu.Unlock()
	}
}

func (tr *translator) note(frame http2.Frame) {
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		if size, ok := f.Value(http2.SettingInitialWindowSize); ok {
			tr.streamWindow, tr.initialWindow = tr.streamWindow+int(size)-tr.initialWindow, int(size)
			tr.WriteSettingsAck()
		}
	case *http2.PingFrame:
		tr.WritePing(true, f.Data)
	case *http2.GoAwayFrame:
		tr.parting = true
	case *http2.WindowUpdateFrame:
		switch f.StreamID {
		case 0:
			tr.connWindow += int(f.Increment)
		case tr.id:
			tr.streamWindow += int(f.Increment)
		}
	case *http2.RSTStreamFrame:
		if f.StreamID == tr.id {
			tr.reset = true
			tr.frames <- f
		}
	case *http2.MetaHeadersFrame:
		tr.frames <- f
	case *http2.DataFrame:
		copied := *f
		tr.frames <- data{&copied, slices.Clone(f.Data()), f.StreamEnded()}
	}
}

func (tr *translator) readRequests() {
	defer bareOf(tr.conn).Close()
	defer tr.text.Close()
	for in, id := bufio.NewReader(tr.text), uint32(1); ; id += 2 {
		req, err := tr.awaitRequest(in)
		if err != nil {
			return
		}
		tr.open(id, req)
		uploaded := make(chan bool, 1)
		go func() { uploaded <- req.Body == http.NoBody || tr.upload(id, req) }()
		if !tr.relayResponse(id, req) || !<-uploaded {
			return
		}
	}
}

// awaitRequest gives up if the server ends the connection first.
func (tr *translator) awaitRequest(in *bufio.Reader) (req *http.Request, err error) {
	read := make(chan struct{})
	go func() {
		defer close(read)
		req, err = http.ReadRequest(in)
	}()
	for {
		select {
		case <-read:
			return req, err
		case _, more := <-tr.frames:
			if !more {
				tr.text.Close()
				<-read
				return nil, io.EOF
			}
		}
	}
}

func (tr *translator) open(id uint32, req *http.Request) {
	lines := []string{":method: " + req.Method, ":scheme: " + tr.scheme, ":authority: " + req.Host, ":path: " + req.RequestURI}
	req.Header.Del("Connection")
	for name := range req.Trailer {
		req.Header.Add("Trailer", name)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.id, tr.reset, tr.streamWindow = id, false, tr.initialWindow
	tr.fields(id, req.Body == http.NoBody, append(lines, linesOf(req.Header)...))
}

func linesOf(header http.Header) (lines []string) {
	for name, values := range header {
		for _, value := range values {
			lines = append(lines, strings.ToLower(name)+": "+value)
		}
	}
	return lines
}

// upload sends a body as the windows allow, drops what the server does not want, and reports whether it was whole.
func (tr *translator) upload(id uint32, req *http.Request) bool {
	for piece := make([]byte, 16<<10); ; {
		n, err := req.Body.Read(piece)
		tr.mu.Lock()
		for rest := piece[:n]; len(rest) > 0 && !tr.reset && !tr.ended; {
			if size := min(len(rest), tr.connWindow, tr.streamWindow); size > 0 {
				tr.WriteData(id, false, rest[:size])
				rest, tr.connWindow, tr.streamWindow = rest[size:], tr.connWindow-size, tr.streamWindow-size
			} else {
				tr.changed.Wait()
			}
		}
		if trailers := linesOf(req.Trailer); err == io.EOF && !tr.reset && len(trailers) > 0 {
			tr.fields(id, true, trailers)
		} else if err == io.EOF && !tr.reset {
			tr.WriteData(id, true, nil)
		}
		tr.mu.Unlock()
		if err != nil {
			return err == io.EOF
		}
	}
}

// relayResponse reports whether another request may follow.
func (tr *translator) relayResponse(id uint32, req *http.Request) bool {
	var headed, chunked, last bool
	for frame := range tr.frames {
		var text string
		var end bool
		switch f := frame.(type) {
		case *http2.RSTStreamFrame:
			if f.StreamID == id {
				return false
			}
		case data:
			if text, end = string(f.bytes), f.end; chunked && text != "" {
				text = fmt.Sprintf("%x\r\n%s\r\n", len(text), text)
			}
			if chunked && end {
				text += "0\r\n\r\n"
			}
			tr.grant(id, len(f.bytes), end)
		case *http2.MetaHeadersFrame:
			for _, field := range f.RegularFields() {
				text += field.Name + ": " + field.Value + "\r\n"
			}
			if end = f.StreamEnded(); headed {
				text = "0\r\n" + text + "\r\n"
				break
			}
			status := f.PseudoValue("status")
			if headed = status >= "200"; headed && !strings.Contains(text, "content-length: ") {
				if chunked = !end; chunked {
					text += "transfer-encoding: chunked\r\n"
				} else if req.Method != "HEAD" && status != "204" && status != "304" {
					text += "content-length: 0\r\n"
				}
			}
			tr.mu.Lock()
			if last = headed && (tr.parting || req.Close); last {
				text += "connection: close\r\n"
			}
			tr.mu.Unlock()
			text = "HTTP/2.0 " + status + "\r\n" + text + "\r\n"
		}
		if _, err := io.WriteString(tr.text, text); err != nil || end {
			return err == nil && !last
		}
	}
	return false
}

func (tr *translator) grant(id uint32, size int, end bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if size > 0 {
		tr.WriteWindowUpdate(0, uint32(size))
	}
	if size > 0 && !end {
		tr.WriteWindowUpdate(id, uint32(size))
	}
}
