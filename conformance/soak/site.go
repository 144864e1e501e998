//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/brisk/brisk"
)

// A page answers a request that has a token and asks for size bytes. Its error becomes a 400.
type page func(ctx *brisk.RequestCtx, t token, size int) error

// newSite returns the handler of the server and of prefork's workers.
func newSite() brisk.RequestHandler {
	files := (&brisk.FS{
		Root: filesDir, PathRewrite: brisk.NewPathSlashesStripper(1), CacheDuration: time.Second,
		AcceptByteRange: true, Compress: true, CompressBrotli: true, CompressZstd: true,
	}).NewRequestHandler()

	pages := map[string]page{
		"bytes": sendBytes, "late": sendLate, "upload": takeUpload, "form": takeForm, "echo": echoBody,
		"reader": sendReader, "pieces": sendPieces, "events": sendEvents, "socket": echoMessages,
		"hold": hold, "flood": flood, "silence": sendOneEvent, "broken": breakOff, "ticks": sendTicks, "paced": sendPaced,
		"file": func(ctx *brisk.RequestCtx, _ token, _ int) error { files(ctx); return nil },
	}
	plain := func(ctx *brisk.RequestCtx) { servePage(ctx, pages) }
	compressed := brisk.CompressHandlerBrotliLevel(plain, brisk.CompressBrotliBestSpeed, brisk.CompressBestSpeed)
	return func(ctx *brisk.RequestCtx) {
		if ctx.QueryArgs().Has("compress") {
			compressed(ctx)
		} else {
			plain(ctx)
		}
	}
}

func servePage(ctx *brisk.RequestCtx, pages map[string]page) {
	name, _, _ := strings.Cut(string(ctx.Path()[1:]), "/")
	t := token(ctx.QueryArgs().Peek("token"))
	var err error
	switch field := ctx.Request.Header.Peek(tokenField); {
	case pages[name] == nil:
		err = fmt.Errorf("there is no page %q", name)
	case token(field) != t:
		err = fmt.Errorf("the query has the token %q, and the header %q", t, field)
	default:
		err = pages[name](ctx, t, ctx.QueryArgs().GetUintOrZero("size"))
	}
	if err != nil {
		ctx.Error(err.Error(), brisk.StatusBadRequest)
	}
	// It is read again, to show that the request has stayed the same while its handler ran.
	ctx.Response.Header.SetBytesV(tokenField, ctx.Request.Header.Peek(tokenField))
}

func sendBytes(ctx *brisk.RequestCtx, t token, size int) error {
	ctx.SetBody(t.answer(size))
	return nil
}

const maxLateness = 10 * time.Millisecond

// sendLate blocks, so that another goroutine takes over the connections that wait behind it.
func sendLate(ctx *brisk.RequestCtx, t token, size int) error {
	time.Sleep(rand.N(maxLateness))
	return sendBytes(ctx, t, size)
}

func requestBody(ctx *brisk.RequestCtx) io.Reader {
	if stream := ctx.RequestBodyStream(); stream != nil {
		return stream
	}
	return bytes.NewReader(ctx.PostBody())
}

func checkUpload(ctx *brisk.RequestCtx, t token, body io.Reader) error {
	got, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return compare("the upload", got, t.upload(ctx.QueryArgs().GetUintOrZero("upload")))
}

func takeUpload(ctx *brisk.RequestCtx, t token, size int) error {
	return errors.Join(checkUpload(ctx, t, requestBody(ctx)), sendBytes(ctx, t, size))
}

func takeForm(ctx *brisk.RequestCtx, t token, size int) error {
	header, err := ctx.FormFile(string(t))
	if err != nil {
		return err
	}
	file, err := header.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(checkUpload(ctx, t, file), sendBytes(ctx, t, size))
}

func echoBody(ctx *brisk.RequestCtx, _ token, _ int) error {
	if stream := ctx.RequestBodyStream(); stream != nil {
		ctx.SetBodyStream(stream, -1)
	} else {
		ctx.SetBody(ctx.PostBody())
	}
	return nil
}

// hold returns only when the server has noticed that the peer is gone. Otherwise it is a leak.
func hold(ctx *brisk.RequestCtx, _ token, _ int) error {
	<-ctx.Context().Done()
	return nil
}
