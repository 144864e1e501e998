//go:build linux

package workload

import "io"

// EchoBuffer is the size of the buffer that a WebSocket server gives Echo.
const EchoBuffer = 1024

// Echo copies one message through plain Read and Write calls, so that every library does the same work.
func Echo(w io.WriteCloser, r io.Reader, buffer []byte) error {
	for {
		n, err := r.Read(buffer)
		if n > 0 {
			if _, err := w.Write(buffer[:n]); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return w.Close()
		}
		if err != nil {
			return err
		}
	}
}
