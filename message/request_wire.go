package message

import (
	"bufio"
	"bytes"
	"io"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// A prefetched is the stream of a body that ContinueReadBodyStream has taken from its reader at once.
type prefetched struct{ *bytes.Reader }

func (p prefetched) IsShort() bool { return int64(p.Len()) == p.Size() }

// Read is ReadLimitBody without a limit, for input that is trusted.
func (req *Request) Read(r *bufio.Reader) error { return req.ReadLimitBody(r, 0) }

// ReadLimitBody replaces req with the next request in r, and takes from r not a byte more.
// The user values and settings stay. It returns io.EOF if r ends before the request starts.
//
// If MayContinue is then true, the body has not been read: see there. Otherwise it goes on as ContinueReadBody.
func (req *Request) ReadLimitBody(r *bufio.Reader, maxBodySize int) error {
	req.resetContent()
	if err := req.Header.Read(r); err != nil || req.MayContinue() {
		return err
	}
	return req.ContinueReadBody(r, maxBodySize)
}

// MayContinue reports whether the sender waits for leave to send the body (Expect: 100-continue).
// Either answer 100 and call ContinueReadBody, or give a final answer and close the connection.
func (req *Request) MayContinue() bool { return req.head().ExpectsContinue() }

// ContinueReadBody reads the body that the header declares, and its trailers.
//
// More than a positive maxBodySize is ErrBodyTooLarge, and a body that is cut short is io.ErrUnexpectedEOF.
// After any error the body is empty, and after any but ErrBodyTooLarge the whole request is reset.
//
// A multipart body over 4 MB goes to a temporary file, unless preParseMultipartForm is false.
// Either way the form is parsed on first use.
func (req *Request) ContinueReadBody(r *bufio.Reader, maxBodySize int, preParseMultipartForm ...bool) error {
	if req.unframed() {
		return nil
	}
	spool := (len(preParseMultipartForm) == 0 || preParseMultipartForm[0]) && len(req.Header.MultipartFormBoundary()) > 0
	return req.receive(r, req.head().Length, maxBodySize, spool)
}

// unframed reports whether the header declares no body, in which case there is none (RFC 9112, 6.3).
// It then makes the request say so.
func (req *Request) unframed() bool {
	if req.Header.ContentLength() != fields.UntilClose {
		return false
	}
	if !req.Header.IsGet() && !req.Header.IsHead() {
		req.Header.SetContentLength(0)
	}
	return true
}

// ContinueReadBodyStream is ContinueReadBody, but makes a body of any size a stream: see BodyStream.
//
// It reads ahead only a body of at most 8 KB that is within a positive maxBodySize. For any other, r must
// be left alone until the stream has ended. MultipartForm reads from the stream and keeps a large
// body on disk, so preParseMultipartForm has nothing to decide here.
func (req *Request) ContinueReadBodyStream(r *bufio.Reader, maxBodySize int, preParseMultipartForm ...bool) error {
	if req.unframed() {
		return nil
	}
	length := req.head().Length
	if length < 0 || length > msgstate.MaxShortBody || maxBodySize > 0 && length > maxBodySize {
		req.setStream(newWireStream(r, &req.head().Header, length), length)
		return nil
	}
	err := req.receive(r, length, 0, false)
	if err == nil {
		req.SetBodyStream(prefetched{bytes.NewReader(req.Body())}, length)
	}
	return err
}

// ReadBody reads a body of contentLength bytes into memory, whatever the header says.
// A length of -1 means chunks, and -2 all of r. Its errors are those of ContinueReadBody.
func (req *Request) ReadBody(r *bufio.Reader, contentLength, maxBodySize int) (err error) {
	return req.receive(r, max(contentLength, fields.UntilClose), maxBodySize, false)
}

func (req *Request) receive(r *bufio.Reader, length, limit int, spool bool) error {
	var reader msgstate.BodyReader
	reader.Start(r, &req.head().Header, length)
	err := req.body().Receive(&reader, limit, spool)
	switch size := req.body().Size(); {
	case err == ErrBodyTooLarge:
		req.ResetBody()
	case err != nil:
		req.Reset()
	case length == fields.UntilClose, length == fields.Chunked && size == 0:
		req.Header.SetContentLength(size)
	}
	return err
}

// Write writes the request to w, which the caller must flush. It uses up and closes a body stream.
//
// It first brings the header up to date: the target and Host come from the URI, as does Authorization if
// the URI has a user and the header has none, and the length comes from the body.
func (req *Request) Write(w *bufio.Writer) error {
	var uri msgstate.Address
	if req.uriParsed || len(req.Header.Host()) == 0 {
		uri = req.URI()
	}
	head := req.head()
	body, err := req.state().Prepare(head, uri, req.UseHostHeader)
	if err == nil {
		err = req.Header.Write(w)
	}
	if err != nil {
		return err
	}
	return body.Send(w, &head.Header)
}

// WriteTo is Write for any writer.
func (req *Request) WriteTo(w io.Writer) (int64, error) { return writeBuffered(w, req) }

// String returns what Write writes, or the text of its error. It uses up a body stream.
func (req *Request) String() string { return wireText(req) }
