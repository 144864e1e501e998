//go:build unix

package preforkipc

import (
	"io"
	"os"
	"syscall"
)

func (c *conn) writeWithFile(p []byte, file syscall.Conn) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) {
		_, _, err = c.socket.WriteMsgUnix(p, syscall.UnixRights(int(fd)), nil)
	}); closed != nil {
		return closed
	}
	return err
}

// Read appends to c.files the descriptors that come with the bytes.
func (c *conn) Read(p []byte) (int, error) {
	if !c.takesFiles {
		return c.socket.Read(p)
	}
	control := make([]byte, syscall.CmsgSpace(4))
	n, controlLen, _, _, err := c.socket.ReadMsgUnix(p, control)
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.EOF
	}
	parts, _ := syscall.ParseSocketControlMessage(control[:controlLen]) // a missing file is reported by its user
	for _, part := range parts {
		fds, _ := syscall.ParseUnixRights(&part)
		for _, fd := range fds {
			c.files = append(c.files, os.NewFile(uintptr(fd), "from the prefork master"))
		}
	}
	return n, nil
}

// sendHeartbeat takes no lock, since its holder could be queued behind busy handlers. It cannot split a
// worker's message, which is small enough to be written whole. If it fails, the master isn't reading.
func (c *conn) sendHeartbeat() {
	if raw, err := c.socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = syscall.Write(int(fd), []byte{'\n'}) })
	}
}
