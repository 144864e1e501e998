package message

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"net"
	"os"
	"sync"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/nocopy"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A Response is an HTTP response: a header and a body, which may be set in any order.
//
// The bytes that it returns are valid until it is reset, read into, copied into or released; for a served response,
// until its handler returns. It must not be copied (use CopyTo), or used by two goroutines at once.
type Response struct {
	noCopy nocopy.Marker

	// Header is the status line and the fields.
	Header ResponseHeader

	// ImmediateHeaderFlush sends the header before a body stream has given its first bytes.
	ImmediateHeaderFlush bool

	// StreamBody makes reading stop after the header, and offers the body as BodyStream.
	// An error in the body then comes from that stream.
	StreamBody bool

	// SkipBody leaves the body out of reading and writing, as the answer to a HEAD request needs.
	SkipBody bool

	// KeepBodyBuffer makes Reset keep a body buffer of any size, whatever SetBodySizePoolLimit says.
	// Without it only one of up to 16 KB is kept. It outlasts Reset, but not ReleaseResponse.
	KeepBodyBuffer bool

	content
}

var responsePool = sync.Pool{New: func() any { return new(Response) }}

// AcquireResponse returns an empty Response from a pool.
func AcquireResponse() *Response { return responsePool.Get().(*Response) }

// ReleaseResponse resets resp and returns it to the pool. Neither resp nor any bytes that it returned may be used afterwards.
func ReleaseResponse(resp *Response) {
	resp.KeepBodyBuffer = false
	resp.Reset()
	responsePool.Put(resp)
}

func (resp *Response) head() *fields.ResponseHeader { return msgstate.ResponseHeadOf(&resp.Header) }

// Reset empties resp, and closes its stream.
func (resp *Response) Reset() {
	state := resp.state()
	state.Body.Reset(resp.KeepBodyBuffer, responsePoolLimit.get())
	state.Remote, state.Local = nil, nil
	resp.ImmediateHeaderFlush, resp.StreamBody, resp.SkipBody = false, false, false
	resp.Header.Reset()
}

// CopyTo makes dst a copy of resp that shares no memory with it. Of the settings it copies only SkipBody.
// It leaves out a body stream: call Body first to have that copied.
func (resp *Response) CopyTo(dst *Response) {
	if dst == resp {
		return
	}
	dst.Reset()
	resp.Header.CopyTo(&dst.Header)
	from, to := resp.state(), dst.state()
	from.Body.CopyTo(&to.Body)
	dst.SkipBody, to.Remote, to.Local = resp.SkipBody, from.Remote, from.Local
}

// StatusCode returns the status code, which is 200 until it is set.
func (resp *Response) StatusCode() int { return resp.Header.StatusCode() }

// SetStatusCode sets the status code.
func (resp *Response) SetStatusCode(statusCode int) { resp.Header.SetStatusCode(statusCode) }

// ConnectionClose reports whether the connection ends after this response.
func (resp *Response) ConnectionClose() bool { return resp.Header.ConnectionClose() }

// SetConnectionClose ends the connection after this response.
func (resp *Response) SetConnectionClose() { resp.Header.SetConnectionClose() }

// ParseNetConn notes the addresses of conn, for RemoteAddr and LocalAddr. Clients call it.
func (resp *Response) ParseNetConn(conn net.Conn) {
	resp.state().Remote, resp.state().Local = conn.RemoteAddr(), conn.LocalAddr()
}

// RemoteAddr returns the address that the response came from, or nil. It must not be changed.
func (resp *Response) RemoteAddr() net.Addr { return resp.state().Remote }

// LocalAddr returns the address at which the response arrived, or nil. It must not be changed.
func (resp *Response) LocalAddr() net.Addr { return resp.state().Local }

// SetBodyStream makes bodyStream the body. It is closed, if it is an io.Closer, when it has been read or is replaced.
//
// It must give exactly bodySize bytes; only an *os.File may have more, which are not sent. With a negative size
// it is read to its end and sent in chunks, unless it is an *io.LimitedReader, whose limit then is the size.
func (resp *Response) SetBodyStream(bodyStream io.Reader, bodySize int) {
	// Not by SetContentLength, which heeds the status: that may yet change.
	head := resp.head()
	head.SetLength(resp.setStream(bodyStream, bodySize))
	head.Close = head.Close || head.Length == fields.UntilClose
}

// SetBodyStreamWriter starts sw, and makes what it writes the body. That suits a body that is large or comes slowly.
// sw runs beside and after the handler that sets it, so it must not use the request or the response.
func (resp *Response) SetBodyStreamWriter(sw StreamWriter) {
	resp.SetBodyStream(NewStreamReader(sw), -1)
}

// SendFile makes the file at path the body, and sets Last-Modified, but not Content-Type.
// The path is used as it is, so it must not come from a peer. After an error resp is unchanged.
func (resp *Response) SendFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = &fs.PathError{Op: "send", Path: path, Err: errors.New("is a directory")}
	}
	if err != nil {
		file.Close()
		return err
	}
	size := fields.Chunked
	if info.Mode().IsRegular() && info.Size() <= math.MaxInt {
		size = int(info.Size())
	}
	resp.Header.SetLastModified(info.ModTime())
	resp.SetBodyStream(file, size)
	return nil
}
