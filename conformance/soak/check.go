//go:build linux

package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/brisk/brisk/compress"
)

// A reply is as much of a response as has arrived. Its status is zero if that is nothing.
type reply struct {
	status int
	token  token
	coding string
	body   []byte
}

// A wrongAnswer is an error in what arrived, as opposed to a broken connection. Nothing excuses one.
type wrongAnswer string

func (w wrongAnswer) Error() string { return string(w) }

func wrong(format string, args ...any) error { return wrongAnswer(fmt.Sprintf(format, args...)) }

func isWrong(err error) bool { return errors.As(err, new(wrongAnswer)) }

// isLost reports whether err means that patience ran out. Nothing excuses that either.
func isLost(err error) bool {
	var netErr net.Error
	return errors.Is(err, context.DeadlineExceeded) || errors.As(err, &netErr) && netErr.Timeout()
}

// check judges the reply to c. If cutShort is set, what came before it must still be right.
func (c *call) check(r reply, cutShort error) error {
	switch {
	case r.status == 0:
		return cmp.Or(cutShort, wrong("%s: neither a response nor an error", c.path))
	case r.status != c.status:
		return wrong("%s: status %d with the token %q and the body %.200q", c.path, r.status, r.token, r.body)
	case r.token != c.token:
		return wrong("%s: crossed: the response has the token %q", c.path, r.token)
	case cutShort != nil && r.coding != "":
		return cutShort
	case cutShort != nil:
		return cmp.Or(compare(c.path, r.body, c.want[:min(len(r.body), len(c.want))]), cutShort)
	case c.coding != "" && r.coding != c.coding:
		return wrong("%s: the coding is %q, not %q", c.path, r.coding, c.coding)
	}
	body, err := decode(r.coding, r.body)
	if err != nil {
		return wrong("%s: corrupt %s: %v", c.path, r.coding, err)
	}
	return compare(c.path, body, c.want)
}

func compare(what string, got, want []byte) error {
	if bytes.Equal(got, want) {
		return nil
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	return wrong("%s: corrupt: %d bytes for %d, and from byte %d %.40q for %.40q", what, len(got), len(want), at, got[at:], want[at:])
}

func decode(coding string, body []byte) (_ []byte, err error) {
	var r io.Reader
	switch coding {
	case "":
		return body, nil
	case "br":
		return compress.AppendUnbrotliBytes(nil, body)
	case "zstd":
		return compress.AppendUnzstdBytes(nil, body)
	case "gzip":
		r, err = gzip.NewReader(bytes.NewReader(body))
	case "deflate":
		r, err = zlib.NewReader(bytes.NewReader(body))
	default:
		err = errors.New("no such coding")
	}
	if err != nil {
		return nil, err
	}
	return readBody(r)
}

// readBody stops at more than any right body has.
func readBody(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, maxBodySize)) }
