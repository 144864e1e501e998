package client

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/synctest"

	xhttp2 "golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/brisk/brisk/memconn"
	"github.com/brisk/brisk/message"
)

// A stage lets a test play the server frame by frame, on a fake clock. Anything left running at its end fails the test.
type stage struct {
	*testing.T
	*HostClient
	dialed chan net.Conn
}

func onStage(t *testing.T, play func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{t, &HostClient{Addr: "memory.test:80", H2C: true}, make(chan net.Conn, 100)}
		s.Dial = func(string) (net.Conn, error) {
			pipe := memconn.NewPipeConns()
			s.dialed <- pipe.Conn2()
			return pipe.Conn1(), nil
		}
		defer s.CloseIdleConnections()
		play(s)
	})
}

// An outcome is a call in progress.
type outcome struct {
	resp message.Response
	err  chan error
}

func (s *stage) start(req *message.Request) *outcome {
	o := &outcome{err: make(chan error, 1)}
	go func() { o.err <- s.Do(req, &o.resp) }()
	synctest.Wait()
	return o
}

func (s *stage) call(method string) *outcome { return s.start(s.request(method, "/")) }

func (s *stage) post(body string) *outcome {
	req := s.request("POST", "/")
	req.SetBodyString(body)
	return s.start(req)
}

func (s *stage) wantAnswer(o *outcome, body string) {
	s.Helper()
	wantErr(s.T, <-o.err, nil)
	want(s.T, "body", string(o.resp.Body()), body)
}

// A framePeer is the server's end of a connection.
type framePeer struct {
	*xhttp2.Framer
	t       *testing.T
	conn    net.Conn
	block   bytes.Buffer
	encoder *hpack.Encoder
}

// accept takes the next connection, and greets it with settings.
func (s *stage) accept(settings ...xhttp2.Setting) *framePeer {
	conn := <-s.dialed
	p := &framePeer{Framer: xhttp2.NewFramer(conn, conn), t: s.T, conn: conn}
	p.encoder, p.AllowIllegalWrites = hpack.NewEncoder(&p.block), true
	p.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	_, _ = io.ReadFull(conn, make([]byte, len(xhttp2.ClientPreface)))
	p.WriteSettings(settings...)
	s.Cleanup(func() { conn.Close() })
	return p
}

func streamLimit(n uint32) xhttp2.Setting {
	return xhttp2.Setting{ID: xhttp2.SettingMaxConcurrentStreams, Val: n}
}

// next skips to the next frame of type F.
func next[F xhttp2.Frame](p *framePeer) F {
	p.t.Helper()
	for {
		frame, err := p.ReadFrame()
		if err != nil {
			p.t.Fatalf("waiting for a %T: %v", *new(F), err)
		}
		if f, ok := frame.(F); ok {
			return f
		}
	}
}

// request returns the stream of the next request.
func (p *framePeer) request() uint32 {
	p.t.Helper()
	return next[*xhttp2.MetaHeadersFrame](p).StreamID
}

func (p *framePeer) header(id uint32, end bool, pairs ...string) {
	p.block.Reset()
	for i := 0; i < len(pairs); i += 2 {
		p.encoder.WriteField(hpack.HeaderField{Name: pairs[i], Value: pairs[i+1]})
	}
	p.WriteHeaders(xhttp2.HeadersFrameParam{StreamID: id, BlockFragment: p.block.Bytes(), EndStream: end, EndHeaders: true})
}

func (p *framePeer) answer(id uint32, body string) {
	p.header(id, false, ":status", "200")
	p.WriteData(id, true, []byte(body))
}

func (p *framePeer) wantReset(id uint32, code xhttp2.ErrCode) {
	p.t.Helper()
	f := next[*xhttp2.RSTStreamFrame](p)
	want(p.t, "stream that is reset", f.StreamID, id)
	want(p.t, "code", f.ErrCode, code)
}

// untilQuiet returns how many bytes of DATA come, and how much window is granted to streams, before the client has to wait.
func (p *framePeer) untilQuiet() (data, granted int) {
	p.t.Helper()
	for {
		synctest.Wait()
		p.WritePing(false, [8]byte{})
		frames := 0
		for pong := false; !pong; frames++ {
			switch f := next[xhttp2.Frame](p).(type) {
			case *xhttp2.DataFrame:
				data += len(f.Data())
			case *xhttp2.WindowUpdateFrame:
				if f.StreamID != 0 {
					granted += int(f.Increment)
				}
			case *xhttp2.PingFrame:
				pong = true
			}
		}
		if frames == 1 {
			return data, granted
		}
	}
}
