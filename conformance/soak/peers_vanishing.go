//go:build linux

package main

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"time"
)

// vanishing returns a kind of visit whose peer is gone soon after begin.
func vanishing(begin func(*visit) (*rawConn, error)) func(*visit) error {
	return func(v *visit) error {
		r, err := begin(v)
		if err != nil {
			return err
		}
		if oneIn(2) {
			time.Sleep(rand.N(100 * time.Millisecond))
		}
		return r.vanish()
	}
}

// inHandshake sends the start of a TLS record that promises more, or nothing.
func inHandshake(v *visit) (*rawConn, error) {
	r, err := v.dialTCP()
	if err != nil || !v.to.tls {
		return r, err
	}
	start := []byte("\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03")
	return r, r.send(start[:rand.IntN(len(start))])
}

func partOfHeader(to *target) []byte {
	wire := smallCall().wire(to)
	return wire[:1+rand.IntN(headerSize(wire)-1)]
}

func partOfBody(to *target) []byte {
	c := oneOf(uploadCall, formCall)()
	if oneIn(4) {
		c = post("echo", someSize(smallBody)) // small, since the peer will not read
	}
	wire := c.wire(to)
	return wire[:headerSize(wire)+rand.IntN(len(wire)-headerSize(wire))]
}

func headerSize(wire []byte) int { return bytes.Index(wire, []byte("\r\n\r\n")) + 4 }

func heldRequest(to *target) []byte { return get("hold", 0).wire(to) }

// inResponse reads and checks the start of an answer.
func inResponse(newCall func() *call) func(*visit) (*rawConn, error) {
	return func(v *visit) (*rawConn, error) {
		c := newCall()
		r, err := afterSending(c.wire)(v)
		if err != nil {
			return nil, err
		}
		resp, err := r.head()
		if err != nil {
			return nil, err
		}
		c.want = c.want[:someSize(len(c.want))]
		got, err := replyOf(resp, io.LimitReader(resp.Body, int64(len(c.want))))
		return r, v.check(c, got, err)
	}
}

func longCall() *call {
	if oneIn(2) {
		return get("flood", floodSize)
	}
	name, content := staticFile(fileCount - 1)
	c := get("file/"+name, 0)
	c.want = content
	return c
}

func silenceCall() *call {
	c := get("silence", 0)
	c.want = []byte("data: " + c.token + "\n\n")
	return c
}

// inWebSocket stops between two frames, or inside one.
func inWebSocket(v *visit) (*rawConn, error) {
	r, err := v.dialRaw("http/1.1")
	if err == nil {
		err = r.upgrade(v.ctx)
	}
	if err != nil {
		return nil, err
	}
	start := []byte("\x82\xfe\x40\x00maskand some of 16 KB")
	return r, r.send(start[:rand.IntN(len(start))])
}

// inStreams leaves HTTP/2 streams in a handler, in an upload, in an event stream and waiting for a window.
func inStreams(v *visit) (*rawConn, error) {
	f := newFrames(v.to)
	for _, c := range []*call{get("hold", 0), post("upload", someSize(smallBody)), silenceCall(), get("flood", 0)} {
		f.open(c)
	}
	return v.sendFrames(f, isData)
}

// withoutWindow leaves an HTTP/2 response waiting for a window.
func withoutWindow(v *visit) (*rawConn, error) {
	f := newFrames(v.to)
	f.open(get("flood", 0))
	return v.sendFrames(f, isData)
}

// cancel gives up a call at about the time of its answer, which must then not reach the connection's next user.
func cancel(v *visit) error {
	through := oneOf(v.clients...)
	c := oneOf(get("late", someSize(smallBody)), get("hold", 0), downloadCall(), echoCall())
	ctx, cancel := context.WithCancel(v.ctx)
	defer cancel()
	time.AfterFunc(rand.N(maxLateness), cancel)
	r, err := through.do(ctx, v, c)
	if err := v.check(c, r, err); isWrong(err) || isLost(err) || err != nil && ctx.Err() == nil {
		return err
	}
	v.attempt(v.kind, v.to, func(v *visit) error { return v.ask(through, smallCall()) })
	return nil
}

// brokenResponse is the server's turn to vanish. No client, and no proxy, may take half an answer for a whole one.
func brokenResponse(v *visit) error {
	c := get("broken", 1+someSize(largeBody))
	r, cutShort := oneOf(v.clients...).do(v.ctx, v, c)
	if v.to.role == proxyRole && r.status == http.StatusBadGateway {
		return nil // it broke before the proxy had passed anything on
	}
	if cutShort == nil {
		return wrong("%s: status %d and %d bytes passed for a whole response", c.path, r.status, len(r.body))
	}
	if err := c.check(r, cutShort); isWrong(err) || isLost(err) {
		return err
	}
	return nil
}
