package test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/quic-go/qpack"
	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/quicvarint"

	"github.com/brisk/brisk/memconn"
)

// A quicTranslator is a translator for HTTP/3. It shares no code with the server: its QPACK is quic-go's.
type quicTranslator struct {
	conn    *quic.Conn
	text    net.Conn
	parting atomic.Bool // GOAWAY has come
}

const (
	h3Data, h3Headers, h3Settings, h3GoAway = 0, 1, 4, 7
	h3NoError, h3Cancelled                  = 0x100, 0x10c
)

// A quicText is the test's end of a quicTranslator.
type quicText struct {
	net.Conn
	conn *quic.Conn
}

func tcpAddr(addr net.Addr) net.Addr { return net.TCPAddrFromAddrPort(addr.(*net.UDPAddr).AddrPort()) }

func (c quicText) LocalAddr() net.Addr  { return tcpAddr(c.conn.LocalAddr()) }
func (c quicText) RemoteAddr() net.Addr { return tcpAddr(c.conn.RemoteAddr()) }
func (c quicText) CloseWrite() error    { return c.conn.CloseWithError(h3NoError, "") }

func (c quicText) Close() error {
	c.Conn.Close()
	return c.CloseWrite()
}

func translateQUIC(conn *quic.Conn) net.Conn {
	pipe := memconn.NewPipeConns()
	pipe.Conn1().SetDeadline(time.Now().Add(patience))
	tr := &quicTranslator{conn: conn, text: pipe.Conn2()}
	if control, err := conn.OpenUniStream(); err == nil {
		control.Write([]byte{0, h3Settings, 0})
	}
	go tr.readControl()
	go tr.readRequests()
	return quicText{pipe.Conn1(), conn}
}

func readH3Frame(in *bufio.Reader) (kind uint64, payload io.Reader, err error) {
	if kind, err = quicvarint.Read(in); err != nil {
		return 0, nil, err
	}
	size, err := quicvarint.Read(in)
	return kind, io.LimitReader(in, int64(size)), err
}

func h3Frame(kind byte, payload []byte) []byte {
	return append(quicvarint.Append([]byte{kind}, uint64(len(payload))), payload...)
}

func h3Fields(lines []string) []byte {
	var block bytes.Buffer
	encoder := qpack.NewEncoder(&block)
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		encoder.WriteField(qpack.HeaderField{Name: name, Value: value})
	}
	return h3Frame(h3Headers, block.Bytes())
}

func (tr *quicTranslator) readControl() {
	control, err := tr.conn.AcceptUniStream(context.Background())
	if err != nil {
		return
	}
	in := bufio.NewReader(control)
	for in.ReadByte(); ; {
		kind, payload, err := readH3Frame(in)
		if err != nil {
			return
		}
		if io.Copy(io.Discard, payload); kind == h3GoAway {
			tr.parting.Store(true)
		}
	}
}

func (tr *quicTranslator) readRequests() {
	defer tr.conn.CloseWithError(h3NoError, "")
	defer tr.text.Close()
	for in := bufio.NewReader(tr.text); ; {
		stop := context.AfterFunc(tr.conn.Context(), func() { tr.text.Close() })
		req, err := http.ReadRequest(in)
		if stop(); err != nil {
			return
		}
		stream, err := tr.conn.OpenStreamSync(context.Background())
		if err != nil {
			return
		}
		uploaded := make(chan bool, 1)
		go func() { uploaded <- sendH3Request(stream, req) }()
		if !tr.relayResponse(stream, req) || !<-uploaded {
			return
		}
	}
}

// sendH3Request drops what the server does not want, and reports whether the request was whole.
func sendH3Request(stream *quic.Stream, req *http.Request) bool {
	header := req.Header.Clone()
	header.Del("Connection")
	for name := range req.Trailer {
		header.Add("Trailer", name)
	}
	stream.Write(h3Fields(append([]string{":method: " + req.Method, ":scheme: https", ":authority: " + req.Host, ":path: " + req.RequestURI}, linesOf(header)...)))
	for piece := make([]byte, 16<<10); ; {
		n, err := req.Body.Read(piece)
		if n > 0 {
			stream.Write(h3Frame(h3Data, piece[:n]))
		}
		if trailers := linesOf(req.Trailer); err == io.EOF && len(trailers) > 0 {
			stream.Write(h3Fields(trailers))
		}
		if err == io.EOF {
			stream.Close()
		}
		if err != nil {
			return err == io.EOF
		}
	}
}

// relayResponse reports whether another request may follow.
func (tr *quicTranslator) relayResponse(stream *quic.Stream, req *http.Request) bool {
	var headed, chunked, last bool
	var trailers string
	for in := bufio.NewReader(stream); ; {
		kind, payload, err := readH3Frame(in)
		switch {
		case err == io.EOF && chunked:
			_, err = io.WriteString(tr.text, "0\r\n"+trailers+"\r\n")
			return err == nil && !last
		case err != nil:
			return err == io.EOF && !last
		case kind == h3Data:
			_, err = io.Copy(chunkWriter{tr.text, chunked}, payload)
		case headed:
			_, trailers = readH3Fields(payload)
		default:
			status, text := readH3Fields(payload)
			if headed = status >= "200"; headed && !strings.Contains(text, "content-length: ") {
				if chunked = req.Method != "HEAD" && status != "204" && status != "304"; chunked {
					text += "transfer-encoding: chunked\r\n"
				}
			}
			if last = headed && (tr.isParting() || req.Close); last {
				text += "connection: close\r\n"
			}
			_, err = io.WriteString(tr.text, "HTTP/3.0 "+status+"\r\n"+text+"\r\n")
		}
		if err != nil {
			return false
		}
	}
}

// isParting gives a GOAWAY that was sent before a response the time to be read, since it comes on another stream.
func (tr *quicTranslator) isParting() bool {
	for range 20 {
		if tr.parting.Load() {
			break
		}
		time.Sleep(100 * time.Microsecond)
	}
	return tr.parting.Load()
}

func readH3Fields(payload io.Reader) (status, text string) {
	block, _ := io.ReadAll(payload)
	for next := qpack.NewDecoder().Decode(block); ; {
		field, err := next()
		switch {
		case err != nil:
			return status, text
		case field.Name == ":status":
			status = field.Value
		default:
			text += field.Name + ": " + field.Value + "\r\n"
		}
	}
}

type chunkWriter struct {
	to      io.Writer
	chunked bool
}

func (w chunkWriter) Write(p []byte) (int, error) {
	if !w.chunked {
		return w.to.Write(p)
	}
	_, err := fmt.Fprintf(w.to, "%x\r\n%s\r\n", len(p), p)
	return len(p), err
}
