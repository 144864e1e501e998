package client

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/wire/http1"
)

// These are returned as they are, never wrapped, so == finds them.
var (
	// ErrTimeout means that a call's deadline, ReadTimeout or WriteTimeout passed. It is a net.Error.
	ErrTimeout = &timeoutError{"brisk: timeout"}

	// ErrDialTimeout means that a dialer's own time ran out. It is a net.Error.
	ErrDialTimeout error = &timeoutError{"brisk: timeout while dialing"}

	// ErrTLSHandshakeTimeout means that a handshake outlasted WriteTimeout, or 10 s without one. It is a net.Error.
	ErrTLSHandshakeTimeout error = &timeoutError{"brisk: timeout in the TLS handshake"}

	// ErrNoFreeConns means that all the connections allowed to a host are busy.
	// Raise that limit, or set MaxConnWaitTimeout to wait for one.
	ErrNoFreeConns = errors.New("brisk: every connection to the host is busy")

	// ErrConnectionClosed means that the server hung up without a byte of response.
	ErrConnectionClosed = errors.New("brisk: the server closed the connection without answering")

	// ErrConnPoolStrategyNotImpl means that ConnPoolStrategy is neither FIFO nor LIFO.
	ErrConnPoolStrategyNotImpl = errors.New("brisk: unknown connection pool strategy")

	// ErrMissingLocation means that a redirect did not say where to.
	ErrMissingLocation = errors.New("brisk: redirect without a Location header")

	// ErrTooManyRedirects means that a call was redirected more often than it allowed.
	ErrTooManyRedirects = errors.New("brisk: too many redirects")

	// ErrRedirectBodyStream means that a redirect asked for the body again, and it was a stream.
	ErrRedirectBodyStream = errors.New("brisk: cannot follow a redirect that needs the body stream again")

	// ErrHostClientRedirectToDifferentScheme means that a URL's scheme does not go with HostClient.IsTLS.
	ErrHostClientRedirectToDifferentScheme = errors.New("brisk: the URL's scheme does not match HostClient.IsTLS; a Client serves both schemes")

	// ErrPipelineOverflow means that a PipelineClient's queue is full. Raise MaxConns or MaxPendingRequests.
	ErrPipelineOverflow = errors.New("brisk: the pipeline's queue is full")

	// ErrNoAvailableClients means that an LBClient has no backend.
	ErrNoAvailableClients = errors.New("brisk: the balancer has no clients")
)

type timeoutError struct{ text string }

func (e *timeoutError) Error() string { return e.text }

// Timeout reports true.
func (*timeoutError) Timeout() bool { return true }

// Temporary reports true.
func (*timeoutError) Temporary() bool { return true }

// Is makes the error match the standard library's two timeouts.
func (*timeoutError) Is(target error) bool {
	return target == os.ErrDeadlineExceeded || target == context.DeadlineExceeded
}

// ErrDialWithUpstream is a failure to resolve or connect. Nothing was sent. It is returned as a pointer.
type ErrDialWithUpstream struct {
	// Upstream is the address that could not be reached, as host:port.
	Upstream string

	cause error
}

func (e *ErrDialWithUpstream) Error() string {
	return describe("dialing", e.Upstream, e.cause)
}

// Unwrap returns the cause.
func (e *ErrDialWithUpstream) Unwrap() error { return e.cause }

// dialError says where a dial failed, unless err does already or is one of the bare errors.
func dialError(addr string, err error) error {
	_, bare := err.(*timeoutError)
	if _, named := errors.AsType[*ErrDialWithUpstream](err); named || bare {
		return err
	}
	return &ErrDialWithUpstream{Upstream: addr, cause: err}
}

// A phaseError says with which host, and how far into a call, something failed.
type phaseError struct {
	phase, host string
	cause       error
}

const (
	phaseTLS   = "TLS handshake with"
	phaseWrite = "writing the request to"
	phaseHead  = "reading the response header from"
	phaseBody  = "reading the response body from"
)

func (e *phaseError) Error() string {
	return describe(e.phase, e.host, e.cause)
}

func describe(phase, host string, cause error) string {
	return "brisk: " + phase + " " + host + ": " + errs.Text(cause)
}

func (e *phaseError) Unwrap() error { return e.cause }

// explain turns a failure on c into what the caller is told.
func (c *conn) explain(phase string, err error) error {
	if cause := c.watchdog.cause(); cause != nil {
		return cause
	}
	return c.describe(phase, err)
}

// describe is explain for a failure that is not the watchdog's doing.
func (c *conn) describe(phase string, err error) error {
	switch fault := err.(type) {
	case *http1.Error:
		if c.host.SecureErrorLogMessage {
			fault.Input = ""
		}
	case errs.BrokenChunkError:
		if c.host.SecureErrorLogMessage {
			err = errors.New("invalid chunk framing")
		}
		return errs.NewBrokenChunk(&phaseError{phase, c.addr, err})
	case *errs.SmallBufferError:
		return errs.NewSmallBuffer(&phaseError{phase, c.addr, err})
	}
	switch {
	case err == io.EOF, err == io.ErrUnexpectedEOF, err == errs.BodyTooLarge:
		return err
	case errs.IsTimeout(err):
		return ErrTimeout
	}
	return &phaseError{phase, c.addr, err}
}
