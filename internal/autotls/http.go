package autotls

import (
	"bytes"
	"net"
	"net/netip"
	"strings"

	"github.com/brisk/brisk"
)

const challengePath = "/.well-known/acme-challenge/"

// Wrap is middleware for port 80. It answers the HTTP-01 challenges of the orders under way, and passes all other
// requests to next, such as [Redirect]. Once it has been called, orders try that challenge before TLS-ALPN-01.
func (m *Manager) Wrap(next brisk.RequestHandler) brisk.RequestHandler {
	m.answersHTTP.Store(true)
	return func(ctx *brisk.RequestCtx) {
		if token, ok := bytes.CutPrefix(ctx.Path(), []byte(challengePath)); ok && ctx.IsGet() {
			answer, err := m.store.read(hostOf(ctx), httpAnswerFile)
			if err == nil && strings.HasPrefix(string(answer), string(token)+".") {
				ctx.Success("application/octet-stream", answer)
				return
			}
		}
		next(ctx)
	}
}

// Redirect returns a handler that sends each request to the same host and target over HTTPS, on the given
// port. The status is 301 for GET and HEAD, and otherwise 308, which keeps the method.
func Redirect(port string) brisk.RequestHandler {
	return func(ctx *brisk.RequestCtx) {
		host := hostOf(ctx)
		if addr, err := netip.ParseAddr(host); !isHostName(host) && (err != nil || addr.Zone() != "") {
			ctx.Error("This port redirects to HTTPS, and the request names no host.\n", brisk.StatusBadRequest)
			return
		}
		target := ctx.RequestURI()
		if !bytes.HasPrefix(target, []byte("/")) {
			target = ctx.URI().RequestURI()
		}
		authority := strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
		ctx.Response.Header.Set(brisk.HeaderLocation, "https://"+authority+"/"+strings.TrimPrefix(string(target), "/"))
		if ctx.IsGet() || ctx.IsHead() {
			ctx.SetStatusCode(brisk.StatusMovedPermanently)
		} else {
			ctx.SetStatusCode(brisk.StatusPermanentRedirect)
		}
	}
}

// hostOf returns the request's host in lower case, with no port or brackets.
func hostOf(ctx *brisk.RequestCtx) string {
	host := strings.ToLower(string(ctx.Host()))
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
}
