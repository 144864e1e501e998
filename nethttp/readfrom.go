package nethttp

import (
	"errors"
	"io"
	"os"
	"reflect"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
)

const (
	sniffed    = 512 // what http.DetectContentType looks at
	copyBuffer = 32 << 10
)

// ReadFrom implements io.ReaderFrom. The kernel sends a file whose length the header states.
func (w connWriter) ReadFrom(src io.Reader) (n int64, err error) {
	buffer := mem.Get(copyBuffer)
	defer mem.Put(buffer)
	buffer = buffer[:copyBuffer]
	committed, secure := w.call.progress()
	if secure {
		return io.CopyBuffer(w.writer, src, buffer)
	}
	if !committed {
		if n, err = io.CopyBuffer(w.writer, io.LimitReader(src, sniffed), buffer); err != nil || n < sniffed {
			return n, err
		}
	}
	sent, rest, err := w.sendFile(src)
	if n += sent; err != nil {
		return n, err
	}
	sent, err = io.CopyBuffer(rest, src, buffer)
	return n + sent, err
}

func (c *call) progress() (committed, secure bool) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.out != nil && c.out.committed, c.out == nil || c.hijacked || c.runner.Conn().Secure
}

// sendFile begins the response, and has the kernel send what it can of src. It returns the writer for the rest.
func (w connWriter) sendFile(src io.Reader) (n int64, rest io.Writer, err error) {
	c := w.call
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.beginWrite(); err != nil {
		return 0, nil, err
	}
	o := c.out
	c.pushHeld()
	section := unwrapFile(src)
	file, _, size := msgstate.SectionOf(section)
	if file == nil { // the source may be slow, so nothing waits for it
		if c.flushPushed(); o.head.Length > 0 {
			return 0, eagerWriter(w), o.failure
		}
	} else if o.head.Length > 0 && size <= o.length-o.written {
		if n, err = c.runner.PushFile(section, size); err != errors.ErrUnsupported {
			o.written += n
			c.note(err)
			return n, w.writer, errors.Join(o.failure, skip(src, file, n))
		}
	}
	c.flushSoon()
	return 0, w.writer, o.failure
}

// unwrapFile sees through the struct in which os.File.WriteTo, and so io.Copy, passes a file.
func unwrapFile(src io.Reader) io.Reader {
	if v := reflect.ValueOf(src); v.Kind() == reflect.Struct && v.Type().PkgPath() == "os" {
		if field := v.FieldByName("File"); field.IsValid() {
			if file, ok := reflect.TypeAssert[*os.File](field); ok {
				return file
			}
		}
	}
	return src
}

// skip moves src, which reads from file, past n bytes.
func skip(src io.Reader, file *os.File, n int64) error {
	for limited, ok := src.(*io.LimitedReader); ok; limited, ok = limited.R.(*io.LimitedReader) {
		limited.N -= n
	}
	_, err := file.Seek(n, io.SeekCurrent)
	return err
}

// An eagerWriter flushes after each write.
type eagerWriter struct{ writer }

func (w eagerWriter) Write(p []byte) (int, error) {
	n, err := w.writer.Write(p)
	if err != nil {
		return n, err
	}
	return n, w.FlushError()
}
