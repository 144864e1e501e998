//go:build linux

package main

import (
	"bufio"
	"io"
	"math/rand/v2"
	"time"
)

const (
	slowSteps = 20
	slowPause = 30 * time.Millisecond
	// smallWindow makes the server's writes wait. With less than a segment of loopback, TCP itself would stall.
	smallWindow = 128 << 10
)

// trickle sends a request in pieces, which are small at first so that some end inside its header.
func trickle(v *visit, r *rawConn) error {
	c := smallCall()
	wire := c.wire(v.to)
	for step := 0; len(wire) > 0; step++ {
		n := min(len(wire), 1+rand.IntN(8<<(step/2)))
		if time.Since(v.began) > time.Second { // on a busy machine the pauses would add up to a timeout
			n = len(wire)
		}
		if err := r.send(wire[:n]); err != nil {
			return err
		}
		wire = wire[n:]
		time.Sleep(rand.N(slowPause))
	}
	_, err := r.receive(c)
	return err
}

// A slowReader pauses before each of its first reads.
type slowReader struct {
	io.Reader
	reads int
}

func (s *slowReader) Read(p []byte) (int, error) {
	if s.reads++; s.reads <= slowSteps {
		time.Sleep(rand.N(slowPause))
	}
	return s.Reader.Read(p)
}

// readSlowly sometimes asks for more than the kernel will buffer.
func readSlowly(v *visit, r *rawConn) error {
	c := oneOf(downloadCall, fileCall)()
	if oneIn(8) {
		c = get(oneOf("bytes", "reader", "pieces"), 5<<20)
	}
	if err := r.tcp.SetReadBuffer(smallWindow); err != nil {
		return err
	}
	if err := r.send(c.wire(v.to)); err != nil {
		return err
	}
	r.in = bufio.NewReader(&slowReader{Reader: r.Conn})
	_, err := r.receive(c)
	return err
}

// stalling returns a kind of visit whose peer goes silent after begin, and which the server must get rid of.
func stalling(begin func(*visit) (*rawConn, error)) func(*visit) error {
	return func(v *visit) error {
		r, err := begin(v)
		switch {
		case isWrong(err) || isLost(err) || err != nil && time.Since(v.began) < impatience:
			return err
		case err != nil:
			return nil // on a busy machine, the peer was too slow sooner than it meant to be
		}
		time.Sleep(impatience + impatience/2)
		_, err = r.untilClosed()
		return err
	}
}

// afterSending returns the start of a visit that sends some bytes of HTTP/1.1.
func afterSending(wire func(*target) []byte) func(*visit) (*rawConn, error) {
	return func(v *visit) (*rawConn, error) {
		r, err := v.dialRaw("http/1.1")
		if err != nil {
			return nil, err
		}
		return r, r.send(wire(v.to))
	}
}

func wholeRequest(to *target) []byte { return smallCall().wire(to) }
func floodRequest(to *target) []byte { return get("flood", 0).wire(to) }
