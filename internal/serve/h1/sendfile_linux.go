package h1

import (
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/brisk/brisk/internal/exchange"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/serve/socket"
)

// leastSendFile is the size below which a copy, which shares a write with the header, is cheaper.
const leastSendFile = 16 << 10

// SendFile implements exchange.SocketTransport, for a part of a file and a plain socket.
func (w *workspace) SendFile(stream io.Reader, length int64) (int64, error) {
	c := w.conn
	if !c.Plain || w.chunking || length < leastSendFile {
		return 0, errors.ErrUnsupported
	}
	file, start, size := msgstate.SectionOf(stream)
	if file == nil || size < length {
		return 0, errors.ErrUnsupported
	}
	source, fileErr := file.SyscallConn()
	raw, err := c.Net.(syscall.Conn).SyscallConn()
	if fileErr != nil || err != nil {
		return 0, errors.ErrUnsupported
	}
	if err := w.Flush(); err != nil {
		return 0, err
	}
	offset := start
	if closed := source.Control(func(fd uintptr) { err = w.splice(raw, int(fd), &offset, start+length) }); closed != nil {
		err = exchange.SourceError{Err: closed}
	} else if err == io.EOF {
		err = exchange.SourceError{Err: msgstate.ShortStream(int(start + length - offset))}
	}
	return offset - start, err
}

// splice sends the file from *offset to end. It returns io.EOF if the file is shorter.
func (w *workspace) splice(raw syscall.RawConn, file int, offset *int64, end int64) error {
	var n int
	var errno error
	send := func(fd uintptr) bool {
		n, errno = syscall.Sendfile(int(fd), file, offset, int(min(end-*offset, 1<<30)))
		return errno != syscall.EAGAIN
	}
	var stall socket.Stall
	for c, start := w.conn, *offset; *offset < end; {
		c.ArmWrite(&w.Writes)
		switch err := raw.Write(send); {
		case err != nil && c.MayRetry(0, err, &w.Writes, &stall), err == nil && errno == syscall.EINTR:
		case err != nil:
			return err
		case (errno == syscall.EINVAL || errno == syscall.ENOSYS) && *offset == start:
			return errors.ErrUnsupported // some file systems cannot
		case errno != nil:
			return os.NewSyscallError("sendfile", errno)
		case n == 0:
			return io.EOF
		default:
			stall = socket.Stall{}
		}
	}
	return nil
}
