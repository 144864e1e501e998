package h3

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"sync"
)

// wantedBuffer is what quic-go asks for, in each direction, as the system reports it.
const wantedBuffer = 7 << 20

// quietVariable turns off quic-go's own warning, which goes to the standard logger and names no setting.
const quietVariable = "QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING"

var bufferAdvice struct {
	sync.Mutex // also guards quietVariable
	given      bool
}

// withBufferAdvice calls start, in which quic-go enlarges the buffers of conn. If they stay too small it says so, once in a process.
func withBufferAdvice(conn net.PacketConn, log func(slog.Level, string, ...any), start func()) {
	bufferAdvice.Lock()
	defer bufferAdvice.Unlock()
	if _, set := os.LookupEnv(quietVariable); !set && os.Setenv(quietVariable, "true") == nil {
		defer func() { _ = os.Unsetenv(quietVariable) }() // the name is valid, since Setenv took it
	}
	start()
	if size, known := smallerBuffer(conn); known && size < wantedBuffer && !bufferAdvice.given {
		bufferAdvice.given = true
		cure := fmt.Sprint("sysctl -w kern.ipc.maxsockbuf=", wantedBuffer/7*9) // the BSDs count their overhead in
		if runtime.GOOS == "linux" {
			cure = fmt.Sprintf("sysctl -w net.core.rmem_max=%d net.core.wmem_max=%[1]d", wantedBuffer)
		}
		log(slog.LevelWarn, "the UDP buffer is too small, so HTTP/3 will lose packets under load", "bytes", size, "wanted", wantedBuffer, "cure", cure)
	}
}
