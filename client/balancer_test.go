package client

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk/message"
)

type fakeBackend struct {
	load  int
	err   error
	calls atomic.Int32
}

func (f *fakeBackend) PendingRequests() int { return f.load }

func (f *fakeBackend) DoDeadline(*message.Request, *message.Response, time.Time) error {
	f.calls.Add(1)
	return f.err
}

// spread makes n calls, and returns how many each backend has had since the last time.
func spread(lb *LBClient, n int) (counts [3]int32) {
	for range n {
		_ = lb.Do(new(message.Request), nil)
	}
	for i, c := range lb.Clients {
		counts[i] = c.(*fakeBackend).calls.Swap(0)
	}
	return counts
}

func TestLeastLoadedBackendIsChosenAndEqualsShare(t *testing.T) {
	a, b, c := new(fakeBackend), new(fakeBackend), new(fakeBackend)
	lb := &LBClient{Clients: []BalancingClient{a, b, c}}
	want(t, "equals", spread(lb, 9), [3]int32{3, 3, 3})
	a.load = 1
	want(t, "two equals", spread(lb, 12), [3]int32{0, 6, 6})
	c.load = 2
	want(t, "least", spread(lb, 9), [3]int32{0, 9, 0})
}

func TestFailingBackendIsSetAsideAndTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bad, busy := &fakeBackend{err: errors.New("bad")}, &fakeBackend{load: 9}
		lb := &LBClient{Clients: []BalancingClient{bad, busy}}
		want(t, "at first", spread(lb, 10), [3]int32{1, 9})
		time.Sleep(minEjection)
		want(t, "one trial", spread(lb, 10), [3]int32{1, 9})
		time.Sleep(minEjection)
		want(t, "a longer rest", spread(lb, 10), [3]int32{0, 10})
		bad.err = nil
		time.Sleep(minEjection)
		want(t, "recovered", spread(lb, 10), [3]int32{10, 0})

		lb = &LBClient{Clients: lb.Clients, HealthCheck: func(*message.Request, *message.Response, error) bool { return false }}
		want(t, "all are set aside", spread(lb, 10), [3]int32{9, 1})
	})
}

func TestUnsentCallMovesToAnotherBackend(t *testing.T) {
	dead := &HostClient{Addr: "dead", Dial: func(string) (net.Conn, error) { return nil, errors.New("refused") }}
	lb := &LBClient{Timeout: time.Minute, Clients: []BalancingClient{dead, inMemory.serve(t, echoPath), dead}}
	for range 4 {
		wantBody(t, lb, dead.request("POST", "/a"), "/a")
	}
	want(t, "left", lb.RemoveClients(func(BalancingClient) bool { return true }), 0)
	wantErr(t, lb.Do(dead.request("GET", "/"), nil), ErrNoAvailableClients)
}

func TestBalancedCallEndsWithItsContextOrTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, req := stalls["head"](t)
		lb := &LBClient{Clients: []BalancingClient{h}}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		wantErr(t, lb.DoContext(ctx, req, nil), context.Canceled)
		want(t, "ejected after a cancellation", lb.current()[0].Ejected(), false)
		start := time.Now()
		wantErr(t, lb.DoContext(t.Context(), req, nil), ErrTimeout)
		wantErr(t, lb.Do(req, nil), ErrTimeout)
		want(t, "wait", time.Since(start), 2*DefaultLBClientTimeout)
	})
}

func TestBackendsChangeUnderLoad(t *testing.T) {
	stays := new(fakeBackend)
	lb := &LBClient{Timeout: time.Minute, Clients: []BalancingClient{stays}}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 200 {
				mine := new(fakeBackend)
				lb.AddClient(mine)
				wantErr(t, lb.Do(new(message.Request), nil), nil)
				lb.RemoveClients(func(c BalancingClient) bool { return c == mine })
			}
		})
	}
	wg.Wait()
	want(t, "backends", lb.AddClient(stays), 2)
}

func TestStreamThatABackendUsedUpIsNotSentEmptyToAnother(t *testing.T) {
	down := &PipelineClient{Addr: "down:80", Dial: func(string) (net.Conn, error) { return nil, errors.New("refused") }}
	other := &fakeBackend{load: 1}
	var req message.Request
	req.Header.SetMethod("POST")
	req.SetRequestURI("http://service/")
	req.SetBodyStream(strings.NewReader("body"), -1)
	err := (&LBClient{Clients: []BalancingClient{down, other}}).Do(&req, nil)
	want(t, "failed", err != nil, true)
	want(t, "calls of the other backend", other.calls.Load(), 0)
}
