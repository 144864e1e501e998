package acme

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// get asks on a new connection, trusts only Pebble's root, and follows no redirect.
func (w *world) get(url string) (answer, error) {
	dial := func(ctx context.Context, _, addr string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(addr)
		return new(net.Dialer).DialContext(ctx, "tcp4", w.ip+":"+port)
	}
	return fetch(&http.Client{
		Transport:     &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{RootCAs: w.roots}, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       patience,
	}, url)
}

// serial returns the serial number of the valid certificate with which host serves its page.
func (w *world) serial(host string) string {
	w.t.Helper()
	a, err := w.get("https://" + host + "/")
	if err != nil || a.body != "secure" {
		w.t.Fatalf("%s: got %q, %v", host, a.body, err)
	}
	return a.TLS.PeerCertificates[0].SerialNumber.String()
}

func (w *world) awaitCertificate(host string) (serial string) {
	w.t.Helper()
	until(w.t, "a certificate for "+host, func() bool {
		a, err := w.get("https://" + host + "/")
		if err == nil && a.body == "secure" {
			serial = a.TLS.PeerCertificates[0].SerialNumber.String()
		}
		return serial != ""
	})
	return serial
}

// expectOrderAndRenewal visits a.test, which must never fail, until every process has the second certificate.
func (w *world) expectOrderAndRenewal() {
	first := w.awaitCertificate("a.test")
	w.expectOrders(1)
	until(w.t, "the renewal", func() bool {
		for range 40 { // enough connections to meet each worker
			if w.serial("a.test") == first {
				return false
			}
		}
		return true
	})
	w.expectOrders(2)
}

func eachMode(t *testing.T, test func(w *world, workers int)) {
	t.Parallel()
	for name, workers := range map[string]int{"one process": 0, "prefork": 3} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t), workers)
		})
	}
}

func (w *world) serveWithFlags(workers int) *os.Process {
	line := fmt.Sprintf("serve public -addr %s:443 -acme a.test -acme-server %s -acme-ca pebble.pem -acme-cache keys", w.ip, w.directory)
	if workers > 0 {
		line += fmt.Sprint(" -workers ", workers)
	}
	return w.start("brisk", strings.Fields(line)...)
}

func TestTheFlagsOrderAndRenewOverTLS(t *testing.T) {
	eachMode(t, func(w *world, workers int) {
		w.serveWithFlags(workers)
		w.expectOrderAndRenewal()
	})
}

func TestAWorkerThatIsKilledDuringAnOrderHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_ = w.pebble.Signal(syscall.SIGSTOP) // so that the order lasts
	defer func() { _ = w.pebble.Signal(syscall.SIGCONT) }()
	master := w.serveWithFlags(2)
	var holder int
	until(t, "a worker with the lock", func() bool {
		holder = childWithLock(master.Pid)
		return holder != 0
	})
	if err := errors.Join(syscall.Kill(holder, syscall.SIGKILL), w.pebble.Signal(syscall.SIGCONT)); err != nil {
		t.Fatal(err)
	}
	w.awaitCertificate("a.test")
	w.expectOrders(1)
}

// childWithLock returns a child of the given process that holds a lock from flock, or zero.
func childWithLock(parent int) int {
	for line := range strings.Lines(string(must(os.ReadFile("/proc/locks")))) {
		if field := strings.Fields(line); field[1] == "FLOCK" {
			status, _ := os.ReadFile("/proc/" + field[4] + "/status")
			if strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
				return must(strconv.Atoi(field[4]))
			}
		}
	}
	return 0
}
