package serve

import (
	"io"
	"os"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
)

// leastSendFile is the size below which a copy, which shares a write with the header, is cheaper.
const leastSendFile = 16 << 10

// sendFile has the kernel send the first length bytes of stream. It reports false,
// with nothing consumed, unless stream is a part of a file and the connection is a plain socket.
func (c *conn) sendFile(stream io.Reader, length int64) (sent bool, err error) {
	if !c.plain || length < leastSendFile {
		return false, nil
	}
	file, start, size := msgstate.SectionOf(stream)
	if file == nil || size < length {
		return false, nil
	}
	source, err := file.SyscallConn()
	if err != nil {
		return false, nil
	}
	socket, err := c.nc.(syscall.Conn).SyscallConn()
	if err != nil {
		return false, nil
	}
	if err := c.flush(); err != nil {
		return true, err
	}
	offset := start
	if closed := source.Control(func(fd uintptr) { err = c.splice(socket, int(fd), &offset, start+length) }); closed != nil {
		return true, streamError{closed}
	}
	c.work.request.bodyBytes += offset - start
	if err == io.EOF {
		err = streamError{msgstate.ShortStream(int(start + length - offset))}
	}
	return err != errCannotSplice, err
}

var errCannotSplice = os.NewSyscallError("sendfile", syscall.EINVAL)

// splice sends the file from *offset to end. It returns io.EOF if the file is shorter.
func (c *conn) splice(socket syscall.RawConn, file int, offset *int64, end int64) error {
	var n int
	var errno error
	send := func(fd uintptr) bool {
		n, errno = syscall.Sendfile(int(fd), file, offset, int(min(end-*offset, 1<<30)))
		return errno != syscall.EAGAIN
	}
	var stalled time.Duration
	for start := *offset; *offset < end; {
		c.armWrite()
		switch err := socket.Write(send); {
		case err != nil && c.mayRetryWrite(0, err, &stalled), err == nil && errno == syscall.EINTR:
		case err != nil:
			return err
		case (errno == syscall.EINVAL || errno == syscall.ENOSYS) && *offset == start:
			return errCannotSplice // some file systems cannot
		case errno != nil:
			return os.NewSyscallError("sendfile", errno)
		case n == 0:
			return io.EOF
		default:
			stalled = 0
		}
	}
	return nil
}
