package msgstate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"mime/multipart"
	"runtime"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/positive"
)

// How much of its files a form keeps in memory, unless its whole body is there anyway.
// mime/multipart allows the other parts 10 MB on top.
const (
	formMemory     = 1 << 20
	wideFormMemory = 16 << 20 // for a second try, when those other parts are large
)

// Form returns the form that ParseForm has made, or nil.
func (b *Body) Form() *multipart.Form { return b.form }

// Replay returns a reader of the body if ParseForm has used up its stream, and otherwise nil.
func (b *Body) Replay() io.Reader { return b.replay }

// RemoveForm forgets the form, and deletes its temporary files.
func (b *Body) RemoveForm() {
	if b.form != nil {
		_ = b.form.RemoveAll() // nobody is left to tell
		b.form, b.replay = nil, nil
	}
}

// ParseForm parses the body as a multipart form in the given coding. More than a positive limit is errs.BodyTooLarge.
// The body stays the bytes sent: a stream is kept as it passes, on disk if it is large.
func (b *Body) ParseForm(boundary string, coding codec.Coding, limit int) (*multipart.Form, error) {
	parser := formParser{boundary: boundary, coding: coding, limit: limit}
	var err error
	switch {
	case b.Stream != nil:
		if b.form, err = b.parseStream(parser); err != nil {
			b.fail(err)
		}
	case b.Spool != nil:
		if b.form, err = parser.parse(b.Spool.Reader(), formMemory); errors.Is(err, multipart.ErrMessageTooLarge) {
			b.form, err = parser.parse(b.Spool.Reader(), wideFormMemory)
		}
	default:
		b.form, err = parser.parse(bytes.NewReader(b.Bytes()), max(formMemory, len(b.Bytes())))
	}
	if err != nil {
		return nil, fmt.Errorf("brisk: cannot read the multipart form: %w", err)
	}
	if b.Spool != nil {
		// A request that is abandoned is never reset, and its files must still go.
		runtime.AddCleanup(b.form, func(files *multipart.Form) { _ = files.RemoveAll() }, &multipart.Form{File: b.form.File})
	}
	return b.form, nil
}

func (b *Body) parseStream(parser formParser) (*multipart.Form, error) {
	if b.lent {
		b.replaceBuffer(nil) // the stream may be reading from it
	}
	b.Buffer = b.Buffer[:0]
	source := io.TeeReader(newCappedReader(b.Stream, parser.limit), (*spillingWriter)(b))
	form, err := parser.parse(source, formMemory)
	if err != nil {
		return nil, err
	}
	// What follows the form belongs to the body too, and so does an error there.
	if err = copyByReading(io.Discard, source); err == nil && b.Spool != nil {
		err = b.spill()
	}
	if err != nil {
		return form, err
	}
	_ = b.CloseStream(nil) // the content is whole
	b.replay = bytes.NewReader(b.Lend())
	if b.Spool != nil {
		b.replay = b.Spool.Reader()
	}
	return form, nil
}

type formParser struct {
	boundary string
	coding   codec.Coding
	limit    int
}

func (p formParser) parse(source io.Reader, memory int) (*multipart.Form, error) {
	source = newCappedReader(source, p.limit)
	if p.coding != codec.Identity {
		decoder := p.coding.NewReader(source, positive.Or(p.limit, codec.DefaultLimit))
		defer decoder.Close()
		source = decoder
	}
	watched := &formSource{source: source, closing: []byte("--" + p.boundary + "--")}
	form, err := multipart.NewReader(watched, p.boundary).ReadForm(int64(memory))
	if err == nil {
		// The limit, and the checksum of a coding, cover what follows the form too.
		if err = copyByReading(io.Discard, source); err != nil {
			_ = form.RemoveAll() // err says more
			return nil, err
		}
	}
	// A line that was cut off by the limit looks malformed to mime/multipart, which then hides the cause.
	if err != nil && watched.err != nil && watched.err != io.EOF {
		err = watched.err
	}
	return form, err
}

// A formSource ends in io.ErrUnexpectedEOF unless its last words close the form. A well-formed
// body with more after those is never read that far. Without this, mime/multipart takes a form that
// is cut off in the header of a part for a whole one.
type formSource struct {
	source  io.Reader
	closing []byte
	tail    []byte
	err     error // the source's own
}

func (s *formSource) Read(p []byte) (int, error) {
	n, err := s.source.Read(p)
	s.err = err
	keep := 2 * len(s.closing)
	s.tail = append(s.tail, p[max(0, n-keep):n]...)
	s.tail = s.tail[:copy(s.tail, s.tail[max(0, len(s.tail)-keep):])]
	if err == io.EOF && !bytes.HasSuffix(bytes.TrimRight(s.tail, " \t"), s.closing) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// A cappedReader fails with errs.BodyTooLarge when its source has more than a given number of bytes.
type cappedReader struct {
	source io.Reader
	room   int64
}

func newCappedReader(source io.Reader, limit int) io.Reader {
	if limit <= 0 || int64(limit) == math.MaxInt64 {
		return source
	}
	return &cappedReader{source, int64(limit)}
}

func (r *cappedReader) Read(p []byte) (int, error) {
	if r.room < 0 {
		return 0, errs.BodyTooLarge
	}
	n, err := r.source.Read(p[:min(int64(len(p)), r.room+1)])
	r.room -= int64(n)
	if r.room < 0 {
		return n - 1, errs.BodyTooLarge
	}
	return n, err
}

// A spillingWriter is a bufferWriter that turns to the spool as soon as a form turns to files.
type spillingWriter Body

func (w *spillingWriter) Write(p []byte) (int, error) {
	b := (*Body)(w)
	if len(b.Buffer)+len(p) > formMemory {
		if err := b.spill(); err != nil {
			return 0, err
		}
	}
	b.add(mem.String(p))
	return len(p), nil
}
