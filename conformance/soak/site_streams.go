//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"testing/iotest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/sse"
	"github.com/brisk/brisk/websocket"
)

const (
	eventSize  = 500
	floodSize  = 64 << 10
	eventPause = 100 * time.Millisecond
)

func sendReader(ctx *brisk.RequestCtx, t token, size int) error {
	ctx.SetBodyStream(bytes.NewReader(t.answer(size)), oneOf(size, -1))
	return nil
}

func sendPieces(ctx *brisk.RequestCtx, t token, size int) error {
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		for piece := range slices.Chunk(t.answer(size), size/8+1) {
			if w.Write(piece); w.Flush() != nil {
				return
			}
		}
	})
	return nil
}

// sendPaced spreads its answer over longSteps pauses.
func sendPaced(ctx *brisk.RequestCtx, t token, size int) error {
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		for piece := range slices.Chunk(t.answer(size), size/longSteps+1) {
			if w.Write(piece); w.Flush() != nil {
				return
			}
			time.Sleep(eventPause)
		}
	})
	return nil
}

// flood repeats its answer until a write fails.
func flood(ctx *brisk.RequestCtx, t token, _ int) error {
	ctx.SetBodyStreamWriter(func(w *bufio.Writer) {
		for piece := t.answer(floodSize); w.Flush() == nil; {
			w.Write(piece)
		}
	})
	return nil
}

// breakOff fails in the middle of its answer.
func breakOff(ctx *brisk.RequestCtx, t token, size int) error {
	half := bytes.NewReader(t.answer(size / 2))
	ctx.SetBodyStream(io.MultiReader(half, iotest.ErrReader(errors.New("broken on purpose"))), oneOf(size, -1))
	return nil
}

// sendEvents finishes its stream even if the server is draining.
func sendEvents(ctx *brisk.RequestCtx, t token, size int) error {
	sse.Serve(ctx, func(s *sse.Stream) {
		s.SetHeartbeat(0)
		for data := range slices.Chunk(t.answer(size), eventSize) {
			if s.Send(sse.Event{Data: string(data)}) != nil {
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	return nil
}

// sendOneEvent then writes nothing, so the server has to notice by itself that the peer is gone.
func sendOneEvent(ctx *brisk.RequestCtx, t token, _ int) error {
	sse.Serve(ctx, func(s *sse.Stream) {
		s.SetHeartbeat(0)
		if s.Send(sse.Event{Data: string(t)}) == nil {
			<-s.Context().Done()
		}
	})
	return nil
}

// sendTicks sends events until its context ends, as a handler should.
func sendTicks(ctx *brisk.RequestCtx, t token, _ int) error {
	sse.Serve(ctx, func(s *sse.Stream) {
		s.SetHeartbeat(0)
		for s.Send(sse.Event{Data: string(t)}) == nil && sleep(s.Context(), eventPause) == nil {
		}
	})
	return nil
}

// echoMessages puts the connection's token in front of each message.
func echoMessages(ctx *brisk.RequestCtx, t token, _ int) error {
	return websocket.Accept(ctx, &websocket.AcceptOptions{CompressionMode: websocket.CompressionContextTakeover}, func(c *websocket.Conn) {
		for {
			kind, message, err := c.Read(context.Background())
			if err != nil || c.Write(context.Background(), kind, append([]byte(t), message...)) != nil {
				return
			}
		}
	})
}
