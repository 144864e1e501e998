package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type resolverFunc func(context.Context, string) ([]net.IPAddr, error)

func (f resolverFunc) LookupIPAddr(ctx context.Context, host string) ([]net.IPAddr, error) {
	return f(ctx, host)
}

func ips(text string) (addrs []net.IPAddr) {
	for ip := range strings.FieldsSeq(text) {
		addrs = append(addrs, net.IPAddr{IP: net.ParseIP(ip)})
	}
	return addrs
}

func TestDialerCachesLookupsAndFallsBack(t *testing.T) {
	_, port, _ := net.SplitHostPort(listen(t).Addr().String())
	var lookups atomic.Int32
	d := &TCPDialer{Concurrency: 1, LocalAddr: &net.TCPAddr{IP: net.IP{127, 0, 0, 1}}}
	d.Resolver = resolverFunc(func(_ context.Context, host string) ([]net.IPAddr, error) {
		if lookups.Add(1); host == "six.test" {
			return ips("::1"), nil
		}
		return ips("::1 127.0.0.2 127.0.0.1"), nil
	})
	for i, dial := range []DialFunc{d.Dial, d.DialDualStack, d.Dial} {
		if i == 2 {
			d.FlushDNSCache()
		}
		conn, err := dial("a.test:" + port)
		if err != nil {
			t.Fatal(err)
		}
		want(t, "address", conn.RemoteAddr().String(), "127.0.0.1:"+port)
		conn.Close()
	}
	want(t, "lookups", lookups.Load(), 2)

	for _, addr := range []string{"six.test:" + port, "[::1]:" + port, "no-port.test"} {
		_, err := d.Dial(addr)
		if failure, ok := err.(*ErrDialWithUpstream); !ok || failure.Upstream != addr {
			t.Errorf("%s: %v", addr, err)
		}
	}
}

func TestTheDefaultDialerReachesIPv6(t *testing.T) {
	ln, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("no IPv6 here:", err)
	}
	server := &http.Server{Handler: http.NotFoundHandler()}
	go server.Serve(ln)
	defer server.Close()
	status, _, err := new(Client).Get(nil, "http://"+ln.Addr().String())
	want(t, "an address", fmt.Sprint(status, err), "404 <nil>")

	_, port, _ := net.SplitHostPort(ln.Addr().String())
	for _, found := range []string{"::1", "::1 127.0.0.1"} {
		d := &TCPDialer{Resolver: resolverFunc(func(context.Context, string) ([]net.IPAddr, error) { return ips(found), nil })}
		conn, err := d.dial(t.Context(), "a.test:"+port, ipv4First, time.Minute, &noTrace)
		if err != nil {
			t.Fatalf("a name with %s: %v", found, err)
		}
		conn.Close()
	}
}

func TestAddressesRotateAndFamiliesAlternate(t *testing.T) {
	all := ips("::1 ::2 127.0.0.1 127.0.0.2 127.0.0.3")
	want(t, "dual", fmt.Sprint(dialOrder(all, 0, "1", dualStack)), "[[::1]:1 127.0.0.1:1 [::2]:1 127.0.0.2:1 127.0.0.3:1]")
	want(t, "IPv4", fmt.Sprint(dialOrder(all, 4, "1", ipv4Only)), "[127.0.0.2:1 127.0.0.3:1 127.0.0.1:1]")
	want(t, "IPv4 first", fmt.Sprint(dialOrder(all, 1, "1", ipv4First)), "[127.0.0.2:1 127.0.0.3:1 127.0.0.1:1 [::2]:1 [::1]:1]")
}

func TestSilentAddressDelaysTheNextOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		late, lateEnd := net.Pipe()
		start := time.Now()
		_, err := dialFirst(t.Context(), []string{"silent", "refusing", "good"}, func(ctx context.Context, target string) (net.Conn, error) {
			switch target {
			case "silent":
				<-ctx.Done()
				return late, nil
			case "refusing":
				return nil, errors.New("refused")
			}
			return &net.TCPConn{}, nil
		})
		wantErr(t, err, nil)
		want(t, "wait", time.Since(start), fallbackDelay)
		_, err = lateEnd.Read(make([]byte, 1))
		want(t, "the loser was closed", err != nil, true)
	})
}

func TestLookupsAreSharedExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache dnsCache
		var lookups atomic.Int32
		resolver := resolverFunc(func(_ context.Context, host string) ([]net.IPAddr, error) {
			lookups.Add(1)
			if time.Sleep(time.Second); host == "missing" {
				return nil, nil
			}
			return ips("127.0.0.1"), nil
		})
		lookup := func(ctx context.Context, host string) error {
			_, _, err := cache.lookup(ctx, resolver, host, time.Hour*10)
			return err
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		var wg sync.WaitGroup
		wg.Go(func() { wantErr(t, lookup(impatient, "a"), context.DeadlineExceeded) })
		wg.Go(func() { wantErr(t, lookup(t.Context(), "a"), nil) })
		wg.Wait()
		want(t, "shared", lookups.Load(), 1)
		time.Sleep(time.Hour * 10)
		wantErr(t, lookup(t.Context(), "a"), nil)
		want(t, "expired", lookups.Load(), 2)
		for range 2 {
			want(t, "fails", lookup(t.Context(), "missing") != nil, true)
		}
		want(t, "failures are not kept", lookups.Load(), 4)
		for i := range maxCachedNames + 10 {
			wantErr(t, lookup(t.Context(), fmt.Sprint(i)), nil)
		}
		want(t, "bounded", len(cache.entries) <= maxCachedNames, true)
	})
}

func TestLookupEndsWithItsDialOrItsCall(t *testing.T) {
	began := make(chan bool, 2)
	hanging := resolverFunc(func(ctx context.Context, _ string) ([]net.IPAddr, error) {
		began <- true
		<-ctx.Done()
		return nil, ctx.Err()
	})
	synctest.Test(t, func(t *testing.T) {
		_, err := (&TCPDialer{Resolver: hanging}).Dial("a.test:80")
		wantErr(t, err, ErrDialTimeout)
	})
	<-began

	defaultDialer.Resolver = hanging
	defer func() { defaultDialer.Resolver = nil }()
	var heard string
	ctx, cancel := context.WithCancel(WithTrace(t.Context(), &Trace{DNSDone: func(host string, _ time.Duration, _ error) { heard = host }}))
	go func() {
		<-began
		cancel()
	}()
	wantErr(t, DoContext(ctx, newRequest("GET", "http://a.test/"), nil), context.Canceled)
	want(t, "traced", heard, "a.test")
}

func TestHostClientRotatesOverItsAddressesAndSkipsDeadOnes(t *testing.T) {
	h := inMemory.serve(t, echoPath)
	dial, down := h.Dial, errors.New("down")
	var dialed []string
	h.Addr, h.DialTimeout = "a, dead,b", func(addr string, timeout time.Duration) (net.Conn, error) {
		want(t, "timeout", timeout, 0)
		if dialed = append(dialed, addr); addr == "dead" {
			return nil, down
		}
		return dial(addr)
	}
	fill(t, h, 3)
	want(t, "dials", fmt.Sprint(dialed), "[a dead b b]")

	h = &HostClient{Addr: "dead", DialTimeout: h.DialTimeout}
	err := h.Do(h.request("GET", "/"), nil)
	want(t, "error", errors.Is(err, down) && strings.Contains(err.Error(), "dialing dead"), true)
	want(t, "stats", h.PoolStats(), PoolStats{DialErrors: 1})
}

func TestMissingPortIsAdded(t *testing.T) {
	for addr, wanted := range map[string]string{"": "", "a": "a:80", "a:": "a:80", "a:1": "a:1", "[::1]": "[::1]:80", "[::1]:2": "[::1]:2"} {
		want(t, addr, AddMissingPort(addr, false), wanted)
	}
	want(t, "TLS", AddMissingPort("a", true), "a:443")
}

func TestSilentAddressesShareTheTimeOfACall(t *testing.T) {
	defaultDialer.Resolver = resolverFunc(func(ctx context.Context, _ string) ([]net.IPAddr, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	defer func() { defaultDialer.Resolver = nil }()
	for timeout, shares := range map[time.Duration]string{6 * time.Second: "[2s 2s 2s]", time.Minute: "[3s 3s 54s]", 0: "[3s 3s 3s]"} {
		synctest.Test(t, func(t *testing.T) {
			var took []time.Duration
			h := &HostClient{Addr: "a.test,b.test,c.test", Trace: &Trace{DNSDone: func(_ string, d time.Duration, _ error) { took = append(took, d) }}}
			req := h.request("GET", "/")
			req.SetTimeout(timeout)
			err, _ := errors.AsType[net.Error](h.Do(req, nil))
			want(t, "timed out", err != nil && err.Timeout(), true)
			want(t, "shares", fmt.Sprint(took), shares)
		})
	}
}
