package client

import (
	"io"

	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/positive"
	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
	"github.com/brisk/brisk/message"
)

// receive reads the answer to a request with the given method, and finishes the exchange or hands it to a stream.
func (x *exchange) receive(call *call, method []byte, resp *message.Response) error {
	c, head := x.conn, msgstate.ResponseHeadOf(&resp.Header)
	if err := c.readHead(call, x.upload, resp); err != nil {
		return err
	}
	length, tunnel := bodyLength(method, head)
	x.last = x.last || head.Close || tunnel
	if u := x.upload; u != nil {
		u.accepted = head.Status < 300
		u.decide(u.accepted && !head.Close)
	}

	arrived := call.relay != nil && length >= 0 && length <= c.in.Buffered()
	switch {
	case tunnel && resp.StreamBody:
		x.stream(resp, fields.UntilClose, true)
	case resp.SkipBody:
		x.finish(length == 0)
	case resp.StreamBody && !arrived && string(method) != message.MethodHead && !head.Bodiless():
		x.stream(resp, length, false)
	default:
		if err := c.readBody(resp, length); err != nil {
			return err
		}
		x.finish(true)
	}
	return nil
}

// readHead reads up to the end of the final response's head. It returns io.EOF if the server hung up without a byte.
func (c *conn) readHead(call *call, u *upload, resp *message.Response) error {
	if _, err := c.in.Peek(1); err != nil {
		if isHangUp(err) {
			err = io.EOF
		}
		return c.explain(phaseHead, err)
	}
	if call.trace.FirstByte != nil {
		call.trace.FirstByte(now().since(call.start))
	}

	head := msgstate.ResponseHeadOf(&resp.Header)
	head.KeepNameCase = c.host.DisableHeaderNamesNormalizing
	for range msgstate.MaxInterim + 1 {
		if err := c.parseHead(head); err != nil {
			if err == io.EOF {
				err = io.ErrUnexpectedEOF
			}
			return c.explain(phaseHead, err)
		}
		if head.Status >= 200 || head.Status == message.StatusSwitchingProtocols {
			return nil
		}
		if call.trace.Informational != nil {
			call.trace.Informational(&resp.Header)
		}
		if u != nil && head.Status == message.StatusContinue {
			u.decide(true)
		}
	}
	head.Clear()
	return c.explain(phaseHead, msgstate.ErrTooManyInterim)
}

// parseHead is msgstate.ReadResponseHead, but shorter for a head that has arrived whole. BenchmarkCannedCall pays for it.
func (c *conn) parseHead(head *fields.ResponseHeader) error {
	limit := positive.Or(c.host.ReadBufferSize, msgstate.MaxResponseHead)
	if head.Status == 0 {
		parser := http1.Parser{Lenient: true}
		in, _ := c.in.Peek(c.in.Buffered())
		if size, _ := parser.Response(head, in, limit); size > 0 {
			c.in.Discard(size)
			return nil
		}
	}
	return msgstate.ReadResponseHead(head, c.in, limit)
}

// bodyLength returns the length of the body that follows head, and whether
// the connection stops being HTTP there instead (RFC 9112, 6.3).
func bodyLength(method []byte, head *fields.ResponseHeader) (length int, tunnel bool) {
	switch {
	case head.Status == message.StatusSwitchingProtocols, head.Status < 300 && string(method) == message.MethodConnect:
		return 0, true
	case head.Bodiless():
		return 0, false
	case string(method) == message.MethodHead:
		// The parser, which doesn't know the method, takes a missing length to mean that the connection ends.
		head.Close = head.Close && (head.HTTP10 || head.Fields.HasToken(fields.Connection, "close"))
		return 0, false
	}
	return head.Length, false
}

func (c *conn) readBody(resp *message.Response, length int) error {
	body, limit := &msgstate.Of(resp).Body, c.host.MaxResponseBodySize
	if length >= 0 && length <= c.in.Buffered() && (limit <= 0 || length <= limit) {
		content, _ := c.in.Peek(length)
		body.Append(mem.String(content))
		c.in.Discard(length)
		return nil
	}
	var reader msgstate.BodyReader
	reader.Start(c.in, &msgstate.ResponseHeadOf(&resp.Header).Header, length)
	if err := body.Receive(&reader, limit, false); err != nil {
		return c.explain(phaseBody, err)
	}
	if length == fields.UntilClose {
		// Our own closing of the connection may have looked like the end.
		if cause := c.watchdog.cause(); cause != nil {
			return cause
		}
		resp.Header.SetContentLength(body.Size())
	}
	return nil
}
