//go:build linux

package main

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http2"
)

const uploadHead = "POST /upload HTTP/1.1\r\nHost: soak\r\n"

var malformedRequests = []string{
	"\x00\x01\x02 what is this\r\n\r\n",
	"GET /bytes HTTP/7\r\nHost: soak\r\n\r\n",
	"GET /bytes HTTP/1.1\r\n\r\n",
	"GET /bytes HTTP/1.1\r\nHost: soak\r\nHost: other\r\n\r\n",
	"GET /bytes HTTP/1.1\r\nHost: soak\r\nName : value\r\n\r\n",
	"GET /bytes HTTP/1.1\r\nHost: soak\r\nName: a\x00b\r\n\r\n",
	"GET /bytes HTTP/1.1\r\nHost: soak\r\nName: " + strings.Repeat("long", 20<<10) + "\r\n\r\n",
	uploadHead + "Content-Length: -1\r\n\r\n",
	uploadHead + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
	uploadHead + "Transfer-Encoding: squeezed\r\n\r\n",
	uploadHead + "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
	uploadHead + "Transfer-Encoding: chunked\r\n\r\n2\r\ntoo long\r\n0\r\n\r\n",
}

// malformedHTTP1 puts a bad request between two good ones. The first must be answered, the second refused and the third ignored.
func malformedHTTP1(v *visit, r *rawConn) error {
	first, bad := smallCall(), oneOf(malformedRequests...)
	r.sendMeanwhile(slices.Concat(first.wire(v.to), []byte(bad), smallCall().wire(v.to)))
	if last, err := r.receive(first); last || err != nil {
		return err
	}
	resp, err := r.head()
	if err != nil {
		return err
	}
	refusal, err := replyOf(resp, resp.Body)
	if refusal.status < http.StatusBadRequest || refusal.status == http.StatusBadGateway {
		return wrong("%.100q got status %d and %.100q", bad, refusal.status, refusal.body)
	}
	if err != nil {
		return err
	}
	return r.expectEnd()
}

// malformedHTTP2 breaks a rule of the connection while a handler runs. It must be told so, and be cut off.
func malformedHTTP2(v *visit) error {
	f := newFrames(v.to)
	f.open(get("hold", 0))
	oneOf(
		func() { f.add(http2.FrameData, 0, 0, []byte("no stream")) },
		func() { f.add(http2.FrameHeaders, http2.FlagHeadersEndHeaders, 3, []byte("\xff\xff\xff\xff")) },
		func() { f.add(http2.FrameContinuation, 0, 3, nil) },
		func() { f.add(http2.FrameSettings, 0, 0, []byte("odd")) },
		func() { f.add(http2.FrameWindowUpdate, 0, 0, []byte("\x7f\xff\xff\xff")) },
		func() { f.add(http2.FramePing, 0, 0, make([]byte, 20<<10)) },
	)()
	r, err := v.sendFrames(f, func(frame http2.Frame) bool {
		goAway, ok := frame.(*http2.GoAwayFrame)
		return ok && goAway.ErrCode != http2.ErrCodeNo
	})
	if err != nil {
		return err
	}
	_, err = r.untilClosed()
	return err
}

func malformedWebSocket(v *visit, r *rawConn) error {
	if err := r.upgrade(v.ctx); err != nil {
		return err
	}
	const noMask = "\x00\x00\x00\x00"
	bad := oneOf(
		"\x81\x08unmasked",
		"\x83\x80"+noMask,                        // no such opcode
		"\x80\x80"+noMask,                        // it continues nothing
		"\x81\x82"+noMask+"\xc0\xaf",             // not UTF-8
		"\x82\xff\x00\x00\x01\x00"+noMask+noMask, // a terabyte
	)
	if err := r.send([]byte(bad)); err != nil {
		return err
	}
	const closeFrame = 0x88
	if first, err := r.in.ReadByte(); err != nil {
		return err
	} else if first != closeFrame {
		return wrong("the frame %q got one that starts with %#x", bad, first)
	}
	return nil
}

func malformedTLS(v *visit) error {
	r, err := v.dialTCP()
	if err != nil {
		return err
	}
	if err := r.send(oneOf(get("bytes", 1).wire(v.to), []byte("\x16\x03\x01\x00\x08\x01\x00\x00\x04junk"), text("junk", 100))); err != nil {
		return err
	}
	answer, err := r.untilClosed()
	if strings.Contains(string(answer), tokenField) {
		return wrong("a request without TLS was served: %.200q", answer)
	}
	return err
}
