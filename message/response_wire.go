package message

import (
	"bufio"
	"cmp"
	"io"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// Read is ReadLimitBody without a limit, for input that is trusted.
func (resp *Response) Read(r *bufio.Reader) error { return resp.ReadLimitBody(r, 0) }

// ReadLimitBody replaces resp with the next final response in r, and takes from r not a byte more.
// It passes over up to 100 informational responses; 101 counts as final. The settings stay.
// It returns io.EOF if r ends before the response starts.
//
// Unless SkipBody is set or the status rules out a body, it goes on as ReadBody.
func (resp *Response) ReadLimitBody(r *bufio.Reader, maxBodySize int) error {
	resp.body().Reset(resp.KeepBodyBuffer, responsePoolLimit.get())
	for interim := 0; ; interim++ {
		if err := resp.Header.Read(r); err == io.EOF && interim > 0 {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		if status := resp.StatusCode(); status >= StatusOK || status == StatusSwitchingProtocols {
			break
		} else if interim == msgstate.MaxInterim {
			return msgstate.ErrTooManyInterim
		}
	}
	if resp.bodiless() {
		return nil
	}
	return resp.ReadBody(r, maxBodySize)
}

func (resp *Response) bodiless() bool { return resp.SkipBody || resp.head().Bodiless() }

// ReadBody reads the body that the header declares, and its trailers. More than a positive maxBodySize is
// ErrBodyTooLarge, and a body that is cut short is io.ErrUnexpectedEOF. After an error the body is what came before it.
//
// With StreamBody it reads nothing yet and has no limit, and r must be left alone until the stream has ended.
func (resp *Response) ReadBody(r *bufio.Reader, maxBodySize int) (err error) {
	head, body := resp.head(), resp.body()
	if resp.StreamBody {
		body.Clear()
		body.Stream = newWireStream(r, &head.Header, head.Length)
		return nil
	}
	var reader msgstate.BodyReader
	reader.Start(r, &head.Header, head.Length)
	if err = body.Receive(&reader, maxBodySize, false); err == nil && head.Length == fields.UntilClose {
		resp.Header.SetContentLength(body.Size())
	}
	return err
}

// Write writes the response to w, which the caller must flush. It uses up and closes a body stream.
// It first sets the header's length from the body. With SkipBody, an empty body leaves that length alone.
func (resp *Response) Write(w *bufio.Writer) error {
	head, body := resp.head(), resp.body()
	switch {
	case body.Stream != nil || !resp.bodiless():
		resp.Header.SetContentLength(body.FramedLength(&head.Header))
	case body.Size() > 0:
		resp.Header.SetContentLength(body.Size())
	}
	err := resp.Header.Write(w)
	if err == nil && resp.ImmediateHeaderFlush && body.Stream != nil {
		err = w.Flush()
	}
	if err != nil || resp.bodiless() {
		return cmp.Or(err, body.CloseStream(err))
	}
	return body.Send(w, &head.Header)
}

// WriteTo is Write for any writer.
func (resp *Response) WriteTo(w io.Writer) (int64, error) { return writeBuffered(w, resp) }

// String returns what Write writes, or the text of its error. It uses up a body stream.
func (resp *Response) String() string { return wireText(resp) }

// WriteGzip compresses the body in place with gzip, sets Content-Encoding and Vary, and then calls Write.
// It leaves alone a body that is encoded already, is under 200 bytes, is a range, or is of a type that does not shrink.
func (resp *Response) WriteGzip(w *bufio.Writer) error {
	return resp.WriteGzipLevel(w, codec.Gzip.DefaultLevel())
}

// WriteGzipLevel is WriteGzip at one of the levels of package compress.
func (resp *Response) WriteGzipLevel(w *bufio.Writer, level int) error {
	msgstate.Compress(resp.head(), resp.body(), codec.Gzip, level)
	return resp.Write(w)
}

// WriteDeflate is WriteGzip for deflate.
func (resp *Response) WriteDeflate(w *bufio.Writer) error {
	return resp.WriteDeflateLevel(w, codec.Deflate.DefaultLevel())
}

// WriteDeflateLevel is WriteGzipLevel for deflate.
func (resp *Response) WriteDeflateLevel(w *bufio.Writer, level int) error {
	msgstate.Compress(resp.head(), resp.body(), codec.Deflate, level)
	return resp.Write(w)
}
