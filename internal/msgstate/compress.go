package msgstate

import (
	"bytes"
	"io"
	"sync"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/wire/fields"
)

// minCompressed is the size below which compressing gains too little.
const minCompressed = 200

var compressibleTypes = [...]string{"text/", "application/", "image/svg", "image/x-icon", "font/", "multipart/"}

// Compressible reports whether Compress would change a response. It leaves alone one that is encoded
// already, is small, has no body, is of a type that does not shrink, or is a range of something larger.
func Compressible(h *fields.ResponseHeader, b *Body) bool {
	encoded := len(h.Codings()) > 0
	small := b.Stream == nil && len(b.Bytes()) < minCompressed
	if encoded || small || h.Bodiless() || h.Status == 206 {
		return false
	}
	contentType := mem.String(h.Fields.Last(fields.ContentType))
	if contentType == "" {
		return !h.NoContentType
	}
	for _, prefix := range compressibleTypes {
		if fields.HasPrefixFold(contentType, prefix) {
			return true
		}
	}
	return false
}

// Compress encodes the body of a Compressible response in place, and sets Content-Encoding, Vary and the length.
// A stream is encoded as it is read, and nothing that it gives is held back. For Identity only Vary is set.
func Compress(h *fields.ResponseHeader, b *Body, coding codec.Coding, level int) {
	if !Compressible(h, b) {
		return
	}
	if coding != codec.Identity {
		h.Put(fields.ContentEncoding, coding.String())
		h.SetLength(b.encode(h.Length, coding, level))
	}
	h.VaryByEncoding()
}

// encode compresses a body that was declared with the given length, and returns its new one.
func (b *Body) encode(length int, coding codec.Coding, level int) int {
	if b.Stream != nil {
		b.Stream = &encodedStream{source: b.Stream, size: length, coding: coding, level: level}
		return fields.Chunked
	}
	plain := b.Bytes()
	b.replaceBuffer(coding.Append(mem.Get(len(plain)/2), plain, level))
	b.Raw = nil
	return len(b.Buffer)
}

// An encodedStream compresses another stream on its reader's goroutine.
type encodedStream struct {
	source io.Reader
	size   int // declared for the source, if not negative
	coding codec.Coding
	level  int

	mu      sync.Mutex    // held by Read
	encoder *codec.Writer // from the first Read to the end
	content io.Reader     // the part of the source that is the body
	input   io.Writer     // leads to the encoder
	output  bytes.Buffer
	err     error
}

func (s *encodedStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.output.Len() == 0 {
		if s.err != nil {
			return 0, s.err
		}
		if s.err = s.encodeMore(); s.err != nil {
			s.abort()
		}
	}
	return s.output.Read(p)
}

// encodeMore passes one read of the source through the encoder.
func (s *encodedStream) encodeMore() error {
	if s.encoder == nil {
		s.encoder = s.coding.NewWriter(&s.output, s.level)
		s.content, s.input = s.source, s.encoder
		if s.size >= 0 {
			s.content, s.input = declaredPart(s.source, s.size), &sizedWriter{s.encoder, s.size}
		}
	}
	buf := mem.Get(copySize)[:copySize]
	defer mem.Put(buf)
	n, readErr := readSome(s.content, buf)
	if _, err := s.input.Write(buf[:n]); err != nil {
		return err
	}
	if readErr == io.EOF {
		return s.finish()
	}
	if err := s.encoder.Flush(); err != nil {
		return err
	}
	return readErr
}

func (s *encodedStream) finish() error {
	if sized, ok := s.input.(*sizedWriter); ok && sized.left > 0 {
		return sized.end()
	}
	encoder := s.encoder
	s.encoder = nil
	if err := encoder.Close(); err != nil {
		return err
	}
	return io.EOF
}

func (s *encodedStream) abort() {
	if s.encoder != nil {
		s.encoder.Abort()
		s.encoder = nil
	}
}

// Close closes the source. If a Read is waiting, its encoder is left to the collector.
func (s *encodedStream) Close() error {
	if s.mu.TryLock() {
		s.abort()
		s.err = io.ErrClosedPipe
		s.mu.Unlock()
	}
	if closer, ok := s.source.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// CloseWithError interrupts the source, if that can be done.
func (s *encodedStream) CloseWithError(err error) error {
	if source, ok := s.source.(Interrupter); ok {
		return source.CloseWithError(err)
	}
	return nil
}
