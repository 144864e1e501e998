//go:build !race && !briskdebug

package websocket

import (
	"bytes"
	"context"
	"io"
	"testing"
	"time"
)

func TestMessagesAllocateNothing(t *testing.T) {
	cancellable, cancel := context.WithCancel(background)
	defer cancel()
	message := bytes.Repeat([]byte("0123456789abcdef"), 8)
	for name, test := range map[string]struct {
		ctx      context.Context
		settings settings
	}{
		"plain":       {background, settings{}},
		"cancellable": {cancellable, settings{}},
		"timeouts":    {background, settings{readTimeout: time.Hour, writeTimeout: time.Hour}},
		"compressed":  {background, settings{compression: takeover}},
	} {
		server, client := pair(t, test.settings)
		roundTrip := func() {
			must(t, client.Write(test.ctx, MessageText, message))
			kind, r, err := server.Reader(test.ctx)
			must(t, err)
			w, err := server.Writer(test.ctx, kind)
			must(t, err)
			_, err = io.Copy(w, r)
			must(t, err)
			must(t, w.Close())
			_, echo, err := client.Read(test.ctx)
			must(t, err)
			equal(t, "echo", bytes.Equal(echo, message), true)
		}
		equal(t, name, testing.AllocsPerRun(500, roundTrip), 0)
	}
}
