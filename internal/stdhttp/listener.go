package stdhttp

import (
	"crypto/tls"
	"net"
)

// A TLSListener is what tls.NewListener returns, with its parts in view. A nethttp.Server
// serves it on the engine, as ServeTLS would, but leaves Config.NextProtos as it is.
type TLSListener struct {
	net.Listener
	Plain  net.Listener
	Config *tls.Config
}

// NewTLSListener adds TLS to the connections of plain.
func NewTLSListener(plain net.Listener, config *tls.Config) *TLSListener {
	return &TLSListener{tls.NewListener(plain, config), plain, config}
}
