package autotls

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brisk/brisk"
)

const (
	authorityURL = "http://127.0.0.1"
	lifetime     = 30 * time.Minute
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An authority is as much of an ACME server as the tests need, in memory. conformance/acme has a real one.
type authority struct {
	t     *testing.T
	cache string
	// visited takes the validations. It has no hosts, like a worker that has not heard of an order.
	visited *Manager
	port80  brisk.RequestHandler

	mu       sync.Mutex // guards what follows
	closed   []string   // the types of challenge that fail
	backdate time.Duration
	orders   int
	met      []string          // the types of challenge that have passed
	statuses map[string]string // of each host's authorization
	issued   map[string][]byte
	log      strings.Builder
}

func newAuthority(t *testing.T) *authority {
	a := &authority{t: t, cache: t.TempDir(), statuses: map[string]string{}, issued: map[string][]byte{}}
	a.visited = a.manager()
	a.port80 = a.visited.Wrap(Redirect("443"))
	return a
}

// manager returns a Manager such as each process has.
func (a *authority) manager(hosts ...string) *Manager {
	m := must(New(Config{Directory: authorityURL, Cache: a.cache, Logger: a}))
	m.http.Transport = a
	if err := m.SetHosts(hosts); err != nil {
		a.t.Fatal(err)
	}
	a.t.Cleanup(m.Close)
	return m
}

func (a *authority) Printf(format string, args ...any) {
	a.with(func() { fmt.Fprintf(&a.log, format+"\n", args...) })
}

func (a *authority) with(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *authority) expectOrders(want int) {
	a.t.Helper()
	a.with(func() {
		a.t.Helper()
		if a.orders != want {
			a.t.Fatalf("%d orders, want %d; the log has:\n%s", a.orders, want, &a.log)
		}
	})
}

func (a *authority) RoundTrip(r *http.Request) (*http.Response, error) {
	var signed struct{ Payload string }
	var payload struct {
		Identifiers []struct{ Value string }
		CSR         string
	}
	if r.Body != nil && json.NewDecoder(r.Body).Decode(&signed) == nil {
		_ = json.Unmarshal(must(base64.RawURLEncoding.DecodeString(signed.Payload)), &payload) // many are empty
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	w, status, body := httptest.NewRecorder(), http.StatusOK, "{}"
	step, host := path.Split(r.URL.Path)
	const order = `{"status":%q,"authorizations":["@/authorization/$"],"finalize":"@/finalize/$","certificate":"@/certificate/$"}`
	switch step {
	case "":
		body = `{"newNonce":"@/nonce/","newAccount":"@/account/","newOrder":"@/new/"}`
	case "/new/":
		host, status, body = payload.Identifiers[0].Value, http.StatusCreated, fmt.Sprintf(order, "pending")
		a.orders, a.statuses[host] = a.orders+1, "pending"
	case "/authorization/":
		body = fmt.Sprintf(`{"status":%q,"challenges":[{"type":"http-01","url":"@/http-01/$","token":"t0k"},`+
			`{"type":"tls-alpn-01","url":"@/tls-alpn-01/$","token":"t0k"}]}`, a.statuses[host])
	case "/http-01/", "/tls-alpn-01/":
		a.statuses[host] = a.validate(strings.Trim(step, "/"), host)
	case "/order/":
		body = fmt.Sprintf(order, "ready")
	case "/finalize/":
		a.issued[host], body = a.issue(payload.CSR), fmt.Sprintf(order, "valid")
	case "/certificate/":
		body = string(a.issued[host])
	}
	w.Header().Set("Replay-Nonce", rand.Text())
	w.Header().Set("Location", authorityURL+"/order/"+host)
	w.WriteHeader(status)
	w.WriteString(strings.NewReplacer("@", authorityURL, "$", host).Replace(body))
	return w.Result(), nil
}

func (a *authority) validate(challengeType, host string) string {
	var met bool
	if challengeType == httpChallenge {
		met = strings.HasPrefix(string(call(a.port80, "GET", host, challengePath+"t0k").Body()), "t0k.") &&
			call(a.port80, "GET", host, challengePath+"t0").StatusCode() == 301
	} else {
		cert, err := a.visited.GetCertificate(&tls.ClientHelloInfo{ServerName: host, SupportedProtos: []string{Protocol}})
		met = err == nil && cert.Leaf.VerifyHostname(host) == nil
	}
	if !met || strings.Contains(fmt.Sprint(a.closed), challengeType) {
		return "invalid"
	}
	a.met = append(a.met, challengeType)
	return "valid"
}

func (a *authority) issue(encoded string) []byte {
	request := must(x509.ParseCertificateRequest(must(base64.RawURLEncoding.DecodeString(encoded))))
	template := &x509.Certificate{DNSNames: request.DNSNames, NotBefore: time.Now().Add(-a.backdate), NotAfter: time.Now().Add(lifetime)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, request.PublicKey, must(newKey())))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func call(handler brisk.RequestHandler, method, host, target string) *brisk.Response {
	ctx := new(brisk.RequestCtx)
	ctx.Request.Header.SetMethod(method)
	ctx.Request.Header.SetHost(host)
	ctx.Request.Header.SetRequestURI(target)
	handler(ctx)
	return &ctx.Response
}
