//go:build linux

package main

import (
	"bytes"
	"math/rand/v2"
	"sync"

	"github.com/brisk/brisk"
)

const maxBatch = 16

// ask makes c through a client, and checks its reply.
func (v *visit) ask(through client, c *call) error {
	r, err := through.do(v.ctx, v, c)
	return v.check(c, r, err)
}

// asking returns a kind of visit that makes one call through any of the clients.
func asking(newCall func() *call) func(*visit) error {
	return func(v *visit) error { return v.ask(oneOf(v.clients...), newCall()) }
}

// together makes a batch of visits at once. Each is judged by itself.
func (v *visit) together(peer func(*visit) error) {
	var batch sync.WaitGroup
	for range 2 + rand.IntN(maxBatch-1) {
		batch.Go(func() { v.attempt(v.kind, v.to, peer) })
	}
	batch.Wait()
}

// burstOf returns a kind of visit that makes a batch of calls on one client's connections, which is where responses could cross.
func burstOf(newCall func() *call) func(*visit) error {
	return func(v *visit) error {
		through := oneOf(v.clients...)
		v.together(func(v *visit) error { return v.ask(through, newCall()) })
		return nil
	}
}

// pipeline sends a batch in one write. What a draining worker leaves unanswered goes on a new connection.
func pipeline(v *visit) error {
	calls := make([]*call, 2+rand.IntN(maxBatch-1))
	for i := range calls {
		calls[i] = smallCall()
	}
	for len(calls) > 0 {
		r, err := v.dialRaw("http/1.1")
		if err != nil {
			return err
		}
		var wire []byte
		for _, c := range calls {
			wire = append(wire, c.wire(v.to)...)
		}
		r.sendMeanwhile(wire)
		for last := false; !last && len(calls) > 0; calls = calls[1:] {
			if last, err = r.receive(calls[0]); err != nil {
				return err
			}
		}
		r.Close()
	}
	return nil
}

// pipelineClient does the same with brisk's own client.
func pipelineClient(v *visit) error {
	v.together(func(v *visit) error {
		v.client = "brisk pipeline"
		var req brisk.Request
		var resp brisk.Response
		c := smallCall()
		c.fill(&req, v.to)
		if err := v.pipelines[v.to].DoContext(v.ctx, &req, &resp); err != nil {
			return err
		}
		r := headOf(&resp)
		r.body = bytes.Clone(resp.Body())
		return v.check(c, r, nil)
	})
	return nil
}

// halfClose says that it has no more to send, and still wants its answer.
func halfClose(v *visit, r *rawConn) error {
	c := smallCall()
	if err := r.send(c.wire(v.to)); err != nil {
		return err
	}
	if err := r.Conn.(interface{ CloseWrite() error }).CloseWrite(); err != nil {
		return err
	}
	if _, err := r.receive(c); err != nil {
		return err
	}
	return r.expectEnd()
}
