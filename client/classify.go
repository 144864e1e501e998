package client

import (
	"errors"
	"io"
	"net"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/internal/wire/http2"
)

// isHangUp reports whether err says that the connection is gone, rather than that the peer spoke badly.
func isHangUp(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op != "remote error" && op.Op != "local error" && !op.Timeout() // those two are TLS alerts
	}
	return err == io.EOF || err == io.ErrUnexpectedEOF || errors.Is(err, io.ErrClosedPipe)
}

// neverSent reports whether err shows that the server has not processed the request.
func neverSent(err error) bool {
	if _, ok := errors.AsType[*ErrDialWithUpstream](err); ok {
		return true
	}
	if failure, ok := err.(*phaseError); ok {
		return failure.phase == phaseTLS
	}
	return err == ErrDialTimeout || err == ErrTLSHandshakeTimeout || err == ErrNoFreeConns || errors.Is(err, errs.Refused)
}

// isMalformed reports whether err is a fault in what the server sent.
func isMalformed(err error) bool {
	_, syntax := errors.AsType[*http1.Error](err)
	_, chunk := errors.AsType[errs.BrokenChunkError](err)
	_, framing := errors.AsType[*http2.ConnError](err)
	stream, reset := errors.AsType[*http2.StreamError](err)
	resetByUs := reset && !stream.Remote
	return syntax || chunk || framing || resetByUs || errors.Is(err, errs.SmallBuffer) || errors.Is(err, msgstate.ErrTooManyInterim)
}

// isTransient reports whether a second try may fare better. A server that is slow or speaks badly will be so again.
func isTransient(err error) bool { return !errs.IsTimeout(err) && !isMalformed(err) }
