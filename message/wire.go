package message

import (
	"bufio"
	"cmp"
	"io"
	"strings"
	"sync"
)

// A wireWriter is a request or a response.
type wireWriter interface {
	Write(*bufio.Writer) error
}

// A countingBuffer buffers writes to dst, and counts the bytes that arrive there.
type countingBuffer struct {
	buffered *bufio.Writer
	dst      io.Writer
	written  int64
}

var countingBuffers = sync.Pool{New: func() any { return &countingBuffer{buffered: bufio.NewWriter(nil)} }}

func (c *countingBuffer) Write(p []byte) (int, error) {
	n, err := c.dst.Write(p)
	c.written += int64(n)
	return n, err
}

func writeBuffered(dst io.Writer, m wireWriter) (int64, error) {
	c := countingBuffers.Get().(*countingBuffer)
	c.dst, c.written = dst, 0
	c.buffered.Reset(c)
	err := cmp.Or(m.Write(c.buffered), c.buffered.Flush())
	written := c.written
	c.dst = nil
	countingBuffers.Put(c)
	return written, err
}

func wireText(m wireWriter) string {
	var text strings.Builder
	if _, err := writeBuffered(&text, m); err != nil {
		return err.Error()
	}
	return text.String()
}
