package serve

import (
	"net"
	"slices"
	"sync"
)

// serving holds every listener of the process, so that prefork can find the servers to drain.
var serving sync.Map // of *listener

// Serving returns the servers that are accepting on a listener with the given address.
func Serving(addr net.Addr) []*Server {
	return serversOf(func(own net.Addr) bool { return own != nil && own.String() == addr.String() })
}

// Accepting returns the servers that are accepting on any listener.
func Accepting() []*Server { return serversOf(func(net.Addr) bool { return true }) }

func serversOf(wanted func(net.Addr) bool) (servers []*Server) {
	for key := range serving.Range {
		if l := key.(*listener); wanted(l.Addr()) && !slices.Contains(servers, l.server) {
			servers = append(servers, l.server)
		}
	}
	return servers
}
