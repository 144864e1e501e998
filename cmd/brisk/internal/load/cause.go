package load

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http1"
)

// A cause is a kind of failure. It has advice if the request never got to an HTTP server.
type cause struct{ name, advice string }

const checkProtocol = "check the address, the scheme, and that the server speaks this version of HTTP"

var timedOut = cause{name: "timeout"}

// The same failures as Windows numbers them.
const (
	winsockReset   syscall.Errno = 10054
	winsockRefused syscall.Errno = 10061
)

func classify(err error) cause {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case errno == syscall.ECONNREFUSED || errno == winsockRefused:
		return cause{"connection refused", "check that the server is running, and on that port"}
	case errno == syscall.EMFILE || errno == syscall.ENFILE:
		return cause{"too many open files", "lower -c, or raise the limit with ulimit -n"}
	case is[*net.DNSError](err):
		return cause{"name not found", "check the host's spelling"}
	case is[*tls.CertificateVerificationError](err):
		return cause{innermost(err), "trust its certificate with -ca FILE, or skip the check with -insecure"}
	case errors.Is(err, errs.NotHTTP2):
		return cause{errs.NotHTTP2.Error(), "leave out -http2"}
	case is[tls.RecordHeaderError](err):
		return cause{"not TLS", "try http:// in place of https://"}
	case errors.Is(err, brisk.ErrDialTimeout):
		return cause{"timeout while connecting", "check the address, and any firewall on the way"}
	case is[*brisk.ErrDialWithUpstream](err):
		return cause{innermost(err), checkProtocol}
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, brisk.ErrNoFreeConns):
		return timedOut
	case errno == syscall.ECONNRESET || errno == syscall.EPIPE || errno == winsockReset:
		return cause{name: "connection reset"}
	case errors.Is(err, brisk.ErrConnectionClosed), errors.Is(err, io.EOF):
		return cause{name: "closed without an answer"}
	case errors.Is(err, io.ErrUnexpectedEOF):
		return cause{name: "response cut short"}
	case is[*http1.Error](err):
		return cause{name: "malformed response"}
	}
	return cause{name: innermost(err)}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// innermost leaves out the addresses that would make each failure a kind of its own,
// and escapes what a terminal would obey.
func innermost(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	quoted := fmt.Sprintf("%.300q", errs.Text(err))
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
