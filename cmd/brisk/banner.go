package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
)

const maxNetworkURLs = 4

// announce says where the server can be reached. It writes once, so that a reader gets all of it or none.
func (h *host) announce(w io.Writer, headline string) {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", headline)
	line := func(host, note string) { fmt.Fprintf(&b, "    %s%s\n", h.url(host), note) }
	switch a := h.address; {
	case h.prefork && socketActivated():
		b.WriteString("The service manager's socket decides who can connect, in place of -addr.")
	case h.tls.acme.wanted():
		for _, domain := range h.tls.acme.domains {
			line(domain, "")
		}
		b.WriteString("\nMissing certificates are ordered now. For that, port 443 must lead here from the internet.")
	case a.isWildcard():
		line("localhost", "")
		for _, ip := range networkAddresses() {
			line(ip, "  (on your network)")
		}
		b.WriteString("\nOther machines can connect.")
	case isLoopback(a.host):
		line(a.host, "")
		fmt.Fprintf(&b, "\nOnly this machine can connect; -addr :%s lets others in.", a.port)
	default:
		line(a.host, "")
	}
	b.WriteString("\nPress Ctrl-C to stop.\n")
	fmt.Fprint(w, b.String())
}

// socketActivated reports whether systemd has passed this process a socket, which a prefork master serves.
func socketActivated() bool {
	return runtime.GOOS == "linux" && os.Getenv("LISTEN_PID") == strconv.Itoa(os.Getpid())
}

func (h *host) url(host string) string {
	hostPort := address{host, h.address.port}.String()
	if h.tls.wanted() {
		return "https://" + strings.TrimSuffix(hostPort, ":443") + "/"
	}
	return "http://" + strings.TrimSuffix(hostPort, ":80") + "/"
}

// networkAddresses returns the first few of the machine's IPv4 addresses that others might reach.
func networkAddresses() (ips []string) {
	all, _ := net.InterfaceAddrs()
	for _, a := range all {
		if n, ok := a.(*net.IPNet); ok && n.IP.To4() != nil && n.IP.IsGlobalUnicast() && len(ips) < maxNetworkURLs {
			ips = append(ips, n.IP.String())
		}
	}
	return ips
}
