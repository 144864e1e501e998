package serve

import (
	"crypto/tls"
	"net"
	"reflect"

	"github.com/brisk/brisk/internal/engine"
	"github.com/brisk/brisk/internal/serve/socket"
)

// layers is a listener taken apart, so that the engine can accept from its base and the rest be put back on each connection.
type layers struct {
	base   net.Listener
	filter func(net.Conn) net.Conn // optional; goes on the socket
	secure func(net.Conn) net.Conn // optional; goes on top
}

// layersOf takes TLS off ln, unless the server adds its own with config, and then a socket.Filter.
// Any other wrapper stays a part of the base, which the engine then declines.
func layersOf(ln net.Listener, config *tls.Config) (l layers) {
	if config != nil {
		l.base, l.secure = ln, func(c net.Conn) net.Conn { return tls.Server(c, config) }
	} else {
		l.base, l.secure = splitTLS(ln)
	}
	if filter, ok := l.base.(*socket.Filter); ok {
		l.base, l.filter = filter.Listener, filter.Wrap
	}
	return l
}

// wrap returns what HTTP is spoken on, and the handle with which that parks. They are nil if the filter refuses accepted.
func (l *layers) wrap(accepted engine.Conn) (net.Conn, engine.Conn) {
	var nc net.Conn = accepted
	if l.filter != nil {
		if nc = l.filter(nc); nc == nil {
			return nil, nil
		}
	}
	if l.secure == nil {
		return nc, accepted
	}
	records := socket.NewRecords(accepted, nc)
	return l.secure(records), records
}

var tlsListenerType = reflect.TypeOf(tls.NewListener(nil, nil))

// splitTLS returns the listener beneath one from tls.NewListener, and a function for one goroutine that adds
// the same TLS to a connection. For any other listener, or if Go has changed that one's fields, it returns ln and nil.
//
// The config is private to crypto/tls, but the inner listener is an exported field. So a copy
// of the struct can be given another, whose Accept returns the connection of our choice.
func splitTLS(ln net.Listener) (net.Listener, func(net.Conn) net.Conn) {
	if reflect.TypeOf(ln) != tlsListenerType || !hasKnownFields(tlsListenerType) {
		return ln, nil
	}
	clone, next := reflect.New(tlsListenerType.Elem()), new(nextConn)
	clone.Elem().Set(reflect.ValueOf(ln).Elem())
	field := clone.Elem().Field(0).Addr().Interface().(*net.Listener)
	inner, adding := *field, clone.Interface().(net.Listener)
	*field = next
	return inner, func(c net.Conn) net.Conn {
		next.conn = c
		secured, _ := adding.Accept() // fails only if next does
		next.conn = nil
		return secured
	}
}

func hasKnownFields(pointer reflect.Type) bool {
	if pointer.Kind() != reflect.Pointer {
		return false
	}
	t := pointer.Elem()
	return t.Kind() == reflect.Struct && t.NumField() == 2 &&
		t.Field(0).IsExported() && t.Field(0).Type == reflect.TypeFor[net.Listener]() && t.Field(1).Type == reflect.TypeFor[*tls.Config]()
}

// A nextConn is a listener of which only Accept may be called.
type nextConn struct {
	net.Listener
	conn net.Conn
}

func (n *nextConn) Accept() (net.Conn, error) { return n.conn, nil }
