//go:build !race && !briskdebug

package test

import (
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"github.com/brisk/brisk"
)

func TestHTTP2RequestsAllocateNothing(t *testing.T) {
	const (
		batch = 32
		// :method, :scheme and a literal :path and :authority; then the same for POST, and its DATA.
		get  = "\x00\x00\x09\x01\x05\x00\x00\x00\x00" + "\x82\x86\x04\x02/a\x01\x01h"
		post = "\x00\x00\x09\x01\x04\x00\x00\x00\x00" + "\x83\x86\x04\x02/a\x01\x01h" + "\x00\x00\x02\x00\x01\x00\x00\x00\x00" + "hi"
	)
	inTurn(t, []transport{engineH2C, portableH2C}, func(t *testing.T, tr transport) { // crypto/tls allocates when it reads
		f := tr.handle(t, func(ctx *brisk.RequestCtx) {
			ctx.Response.Header.SetBytesV("X-Path", ctx.Path())
			ctx.SetBodyString("ok")
		}).dialFrames()
		f.sync()
		out, in, id := slices.Repeat([]byte(get+post), batch/2), make([]byte, 1<<10), uint32(1)
		roundTrip := func() {
			for frames := out; len(frames) > 0; frames = frames[9+frames[2]:] {
				if frames[3] == 1 {
					id += 2
				}
				binary.BigEndian.PutUint32(frames[5:], id)
			}
			f.conn.Write(out)
			for ended := 0; ended < batch; {
				_, _ = io.ReadFull(f.conn, in[:9]) // the next read fails too
				ended += int(in[4] & 1)
				if _, err := io.ReadFull(f.conn, in[:in[2]]); err != nil {
					t.Fatal(err)
				}
			}
		}
		equal(t, "allocations for a batch of requests", testing.AllocsPerRun(200, roundTrip), 0)
	})
}
