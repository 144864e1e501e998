//go:build linux

package main

import (
	"context"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/websocket"
)

func TestOnlyAKillExcusesAndOnlyAnIdleCloseRepeats(t *testing.T) {
	const port = 40000
	goingAway := websocket.CloseError{Code: websocket.StatusGoingAway}
	kill := func(l *ledger, _ *visit) { l.condemn([]int{port}) }
	reload := func(l *ledger, _ *visit) { l.beginReload() }
	wait := func(*ledger, *visit) { time.Sleep(drainGrace) }
	unconnected := func(_ *ledger, v *visit) { v.port, v.began = 0, time.Now() }
	type steps []func(*ledger, *visit)

	for name, test := range map[string]struct {
		steps steps
		err   error
		want  verdict
	}{
		"nothing happened":         {steps{wait}, io.EOF, failed},
		"killed":                   {steps{kill}, io.EOF, excused},
		"killed, and wrong":        {steps{kill}, wrong("crossed"), failed},
		"killed, and lost":         {steps{kill}, context.DeadlineExceeded, failed},
		"another worker killed":    {steps{func(l *ledger, _ *visit) { l.condemn([]int{port + 1}) }}, io.EOF, failed},
		"the same port, elsewhere": {steps{kill, func(_ *ledger, v *visit) { v.to = targets[0] }}, io.EOF, failed},
		"the same port, later":     {steps{kill, wait, func(l *ledger, _ *visit) { l.dialed(port, time.Now()) }}, io.EOF, failed},
		"unconnected, in a kill":   {steps{kill, wait, unconnected}, io.EOF, excused},
		"unconnected, after it":    {steps{kill, func(l *ledger, _ *visit) { l.endKill() }, wait, unconnected}, io.EOF, failed},
		"reloaded":                 {steps{reload}, io.EOF, failed},
		"reloaded while idle":      {steps{reload, wait}, io.EOF, again},
		"reloaded in a response":   {steps{reload, wait, func(_ *ledger, v *visit) { v.answered = true }}, io.ErrUnexpectedEOF, failed},
		"reloaded long ago":        {steps{reload, func(l *ledger, v *visit) { l.endReload(); v.quietSince = time.Now() }, wait}, io.EOF, failed},
		"told to go, by a reload":  {steps{reload, wait, func(_ *ledger, v *visit) { v.answered = true }}, goingAway, failed},
		"told to go, for nothing":  {nil, goingAway, failed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, v := newLedger(), &visit{to: preforkTarget, port: port, began: time.Now(), quietSince: time.Now()}
				for _, step := range test.steps {
					step(l, v)
				}
				if got := l.judge(v, test.err); got != test.want {
					t.Errorf("got verdict %d, want %d", got, test.want)
				}
			})
		})
	}
}

func TestPeerPortsAreThoseOfAcceptedConnections(t *testing.T) {
	ln, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer ln.Close()
	for range 2 { // the second stays in the queue
		conn, err := net.Dial("tcp4", ln.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
	}
	accepted, err := ln.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()

	got, err := peerPorts(os.Getpid(), localPort(accepted))
	if want := []int{accepted.RemoteAddr().(*net.TCPAddr).Port}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
