package acme

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func (w *world) writeGateway(workers int, hosts string) {
	text := fmt.Sprintf(`acme_server = %q
acme_ca = "pebble.pem"
acme_dir = "keys"
admin = "%s:9090"

[[site]]
listen = "%[2]s:443"
hosts = [%s]
acme = true

[[site.route]]
path = "/"
files = "public"
`, w.directory, w.ip, hosts)
	if workers > 0 {
		text = fmt.Sprintf("workers = %d\n%s", workers, text)
	}
	w.write("brisk.toml", text)
}

func TestAGatewayOrdersAndRenewsOverPort80AndRedirectsTheRest(t *testing.T) {
	eachMode(t, func(w *world, workers int) {
		w.writeGateway(workers, `"a.test"`)
		gateway := w.start("brisk", "run", "brisk.toml")
		w.expectOrderAndRenewal()
		if !strings.Contains(w.output("pebble"), "validate w/ HTTP: http://a.test:80/") {
			w.t.Error("Pebble did not use port 80")
		}

		const redirects = 20
		for range redirects {
			const target = "/.well-known/acme-challenge/unknown?a=%20"
			a := must(w.get("http://a.test" + target))
			if location := a.Header.Get("Location"); a.StatusCode != 301 || location != "https://a.test"+target {
				w.t.Fatalf("port 80 answers %d, with the location %q", a.StatusCode, location)
			}
		}

		renewed := w.serial("a.test")
		w.writeGateway(workers, `"a.test", "b.test"`)
		if err := gateway.Signal(syscall.SIGHUP); err != nil {
			w.t.Fatal(err)
		}
		w.awaitCertificate("b.test")
		if w.expectOrders(3); w.serial("a.test") != renewed {
			w.t.Error("the reload has changed the certificate")
		}

		sum := fmt.Sprintf("_count{method=\"GET\",code=\"301\",route=\"a.test to https\"} %d\n", redirects)
		if page := must(w.get("http://admin.test:9090/metrics")).body; !strings.Contains(page, sum) {
			w.t.Errorf("after the reload, the metrics lack %s%s", sum, page)
		}
	})
}
