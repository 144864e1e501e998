package autotls

import (
	"crypto/tls"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func withAuthority(t *testing.T, test func(*testing.T, *authority)) {
	synctest.Test(t, func(t *testing.T) { test(t, newAuthority(t)) })
}

// pass moves the test's clock.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// served returns the serial number that all the managers serve for host, or "" if none serves any.
func served(t *testing.T, host string, managers ...*Manager) (serial string) {
	t.Helper()
	for i, m := range managers {
		var own string
		if cert, _ := m.GetCertificate(&tls.ClientHelloInfo{ServerName: host}); cert != nil {
			own = cert.Leaf.SerialNumber.String()
		}
		if i > 0 && own != serial {
			t.Fatalf("one serves %q and another %q", serial, own)
		}
		serial = own
	}
	return serial
}

func (a *authority) workers(n int, hosts ...string) (workers []*Manager) {
	for range n {
		workers = append(workers, a.manager(hosts...))
	}
	for _, m := range workers {
		m.Start()
	}
	return workers
}

func TestWorkersPlaceOneOrderAndAllServeItsRenewal(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		workers := a.workers(3, "a.test")
		first := served(t, "A.test", workers...)
		pass(lifetime*2/3 - 2*time.Second)
		a.expectOrders(1)
		pass(4 * time.Second)
		a.expectOrders(2)
		if second := served(t, "a.test", workers...); first == "" || second == "" || second == first {
			t.Errorf("%q was renewed as %q", first, second)
		}
	})
}

func TestHostsChangeWithoutOrderingAgain(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		m := a.workers(1, "a.test")[0]
		first := served(t, "a.test", m)
		for _, hosts := range []string{"A.test. a.test bücher.test", "bücher.test", "a.test bücher.test", "bücher.test"} {
			if err := m.SetHosts(strings.Fields(hosts)); err != nil {
				t.Fatal(err)
			}
			if got := served(t, "a.test", m); (got == first) != strings.Contains(hosts, "a.test") || served(t, "xn--bcher-kva.test", m) == "" {
				t.Errorf("with %s, a.test has %q", hosts, got)
			}
		}
		if m.SetHosts([]string{"c.test", "*.test"}) == nil || served(t, "xn--bcher-kva.test", m) == "" {
			t.Error("a bad list was used")
		}
		a.expectOrders(2)
		pass(lifetime)
		a.expectOrders(3) // a.test is not renewed
	})
}

func TestNothingIsOrderedBeforeStartOrAfterClose(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		m := a.manager("a.test")
		served(t, "a.test", m)
		a.expectOrders(0)
		m.Start()
		first := served(t, "a.test", m)
		m.Close()
		pass(2 * lifetime)
		a.expectOrders(1)
		if got := served(t, "a.test", m); got == "" || got != first {
			t.Errorf("got %q after %q", got, first)
		}
	})
}

func TestEitherPortWillDo(t *testing.T) {
	for closed, want := range map[string]string{tlsChallenge: httpChallenge, httpChallenge: tlsChallenge} {
		withAuthority(t, func(t *testing.T, a *authority) {
			a.closed = []string{closed}
			m := a.manager("a.test")
			m.Wrap(nil)
			m.Start()
			if served(t, "a.test", m) == "" || fmt.Sprint(a.met) != "["+want+"]" {
				t.Errorf("without %s, it met %v:\n%s", closed, a.met, &a.log)
			}
			if a.validate(want, "a.test") == "valid" {
				t.Errorf("the answer to %s outlasts its order", want)
			}
		})
	}
}

func TestAFailureHoldsBackEveryWorkerUntilARestart(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		a.closed = []string{tlsChallenge}
		workers := a.workers(3, "a.test")
		if served(t, "a.test", workers...) != "" {
			t.Error("there is a certificate")
		}
		pass(30 * time.Minute) // for attempts after 1, 4 and 13 minutes
		a.expectOrders(4)
		a.with(func() {
			if a.closed = nil; !strings.Contains(a.log.String(), `no certificate for a.test; the next attempt is in 27m0s: "check that the name and its port 443`) {
				t.Errorf("the log has:\n%s", &a.log)
			}
		})
		serial := served(t, "a.test", a.workers(1, "a.test")...)
		pass(maxSleep)
		if a.expectOrders(5); serial == "" || served(t, "a.test", workers...) != serial {
			t.Errorf("not all serve %q", serial)
		}
	})
}

func TestAFailedRenewalKeepsTheCertificate(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		m := a.workers(1, "a.test")[0]
		first := served(t, "a.test", m)
		a.with(func() { a.closed = []string{tlsChallenge} })
		pass(lifetime*2/3 + 2*time.Second)
		if a.expectOrders(2); served(t, "a.test", m) != first || !strings.Contains(a.log.String(), "cannot renew") {
			t.Errorf("the log has:\n%s", &a.log)
		}
	})
}

func TestACertificateThatIsDueAtOnceStartsNoFloodOfOrders(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		a.backdate = 10 * lifetime
		workers := a.workers(2, "a.test")
		pass(2 * time.Minute)
		if a.expectOrders(2); served(t, "a.test", workers[0]) == "" {
			t.Error("it is not served")
		}
	})
}

func TestADamagedCertificateIsReplacedAndADamagedAccountIsKept(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		store := a.visited.store
		_ = store.write("a.test", certificateFile, []byte("-----BEGIN"))
		if served(t, "a.test", a.workers(1, "a.test")...) == "" {
			t.Error("it was not replaced")
		}
		_ = store.write(accountName, keyFile, []byte("cut"))
		if served(t, "b.test", a.workers(1, "b.test")...) != "" || string(must(store.read(accountName, keyFile))) != "cut" ||
			!strings.Contains(a.log.String(), "acme_account+key is damaged") {
			t.Errorf("the log has:\n%s", &a.log)
		}
	})
}

func TestAPeersNameReachesNoOtherFile(t *testing.T) {
	withAuthority(t, func(t *testing.T, a *authority) {
		served(t, "a.test", a.workers(1, "a.test")...)
		pair := must(a.visited.store.read("a.test", certificateFile))
		if err := os.WriteFile(filepath.Join(a.cache, "outside"+string(tlsAnswerFile)), pair, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"../outside", "x/../../outside", `x\..\..\outside`, "a.test", ""} {
			if _, err := a.visited.GetCertificate(&tls.ClientHelloInfo{ServerName: name, SupportedProtos: []string{Protocol}}); err == nil {
				t.Errorf("%q got an answer", name)
			}
		}
	})
}

func TestRedirect(t *testing.T) {
	for request, want := range map[string]string{
		"443 GET a.test /x%2Fy/../z?q=%20":    "301 https://a.test/x%2Fy/../z?q=%20",
		"443 HEAD A.test:80 //b.test/":        "301 https://a.test//b.test/",
		"8443 POST a.test:8080 /":             "308 https://a.test:8443/",
		"443 GET [::1]:80 /":                  "301 https://[::1]/",
		"8443 GET [::1] /":                    "301 https://[::1]:8443/",
		"443 GET a.test http://a.test/path?q": "301 https://a.test/path?q",
		"443 GET  /":                          "400 ",
		"443 GET a.test!b.test /":             "400 ",
	} {
		part := strings.Split(request, " ")
		resp := call(Redirect(part[0]), part[1], part[2], part[3])
		if got := fmt.Sprintf("%d %s", resp.StatusCode(), resp.Header.Peek("Location")); got != want {
			t.Errorf("%s: got %s, want %s", request, got, want)
		}
	}
}

func FuzzParseHost(f *testing.F) {
	for _, seed := range []string{"a.test", "Bücher.Example.", "*.a.test", "127.0.0.1", "a.test:443", "../a.test", "a..test", "a.test..", "localhost", "a。test。"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseHost(text)
		if err != nil {
			return
		}
		if again, err := ParseHost(name); err != nil || again != name || filepath.Base(name) != name || strings.Contains(name, "..") {
			t.Errorf("%q gives %q, and then %q, %v", text, name, again, err)
		}
	})
}
