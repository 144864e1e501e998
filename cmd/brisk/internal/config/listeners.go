package config

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/hostname"
)

// A listenerSet gathers the addresses of a file into Config.Listeners, and reports those that clash.
type listenerSet struct {
	config    *Config
	siteLines []int
}

// addSites takes the tables that Config.Sites were read from.
func (s *listenerSet) addSites(tables []table) {
	for i, t := range tables {
		s.siteLines = append(s.siteLines, t.line)
		s.addSite(i, t)
	}
	for i, t := range tables {
		s.addRedirects(i, t)
	}
	for i, t := range tables {
		s.checkBackends(&s.config.Sites[i], t)
	}
}

func (s *listenerSet) addSite(i int, t table) {
	site, listen := &s.config.Sites[i], t.get("listen")
	secure := site.ACME || t.get("cert").given() || t.get("key").given()
	switch {
	case listen.given():
	case secure:
		listen.data = ":443"
	default:
		t.fail(`the site needs an address: add listen = ":80", or "127.0.0.1:8080" for this machine only`)
	}
	for _, item := range listen.items() {
		if address, ok := readAddress(item, secure); ok {
			site.Listen = append(site.Listen, address)
			s.bind(item, Listener{Address: address, TLS: secure}, Binding{Site: i})
		}
	}
}

func (s *listenerSet) addRedirects(i int, t table) {
	site, from := &s.config.Sites[i], t.get("redirect_from")
	list, isList := from.data.([]any)
	switch {
	case !site.TLS():
		from.refuse("without HTTPS to redirect to: add cert, or acme = true")
	case isList && len(list) == 0: // an ACME site that opens no port 80
	case from.given():
		for _, item := range from.items() {
			if address, ok := readAddress(item, false); ok {
				s.bind(item, Listener{Address: address}, Binding{Site: i, Redirect: true})
			}
		}
	case site.ACME:
		for _, secure := range site.Listen {
			s.bindFree(t.get("acme"), Listener{Address: Address{secure.Host, "80"}}, Binding{Site: i, Redirect: true})
		}
	}
}

func (s *listenerSet) addAdmin(v value) {
	if address, ok := readAddress(v, false); ok {
		s.find(v, Listener{Address: address, Admin: true})
	}
}

// bind gives the site's hosts to binding, and reports those that are taken.
func (s *listenerSet) bind(v value, wanted Listener, binding Binding) {
	for host, other := range s.bindFree(v, wanted, binding) {
		if line := s.siteLines[other]; host == hostname.Any {
			v.fail("the site on line %d takes every host on %v already: give one of them hosts, or another port", line, wanted.Address)
		} else {
			v.fail("the site on line %d has %s on %v already: merge the two, or change hosts", line, host, wanted.Address)
		}
	}
}

// bindFree returns the hosts that other sites have, with the index of each site.
func (s *listenerSet) bindFree(v value, wanted Listener, binding Binding) (taken map[string]int) {
	l, taken := s.find(v, wanted), map[string]int{}
	if l == nil {
		return nil
	}
	for _, host := range s.config.Sites[binding.Site].Hosts {
		if other, ok := l.Hosts[host]; !ok {
			l.Hosts[host] = binding
		} else if other != binding {
			taken[host] = other.Site
		}
	}
	return taken
}

// find returns the listener, which it adds if it is new, or nil if it clashes with another.
func (s *listenerSet) find(v value, wanted Listener) *Listener {
	all := &s.config.Listeners
	for i := range *all {
		switch l := &(*all)[i]; {
		case !overlap(l.Address, wanted.Address) && l.Address != wanted.Address:
			continue
		case wanted.Admin:
			v.fail("admin needs a port of its own, and line %d listens on %v", l.Line, l.Address)
		case l.Address != wanted.Address:
			v.fail(`%v overlaps %v on line %d: write both alike, as ":%s" for every interface, or use another port`, wanted.Address, l.Address, l.Line, l.Address.Port)
		case l.TLS != wanted.TLS:
			v.fail("%v cannot serve both HTTP and HTTPS, and line %d has it for the other: use another port, or give both sites a certificate", l.Address, l.Line)
		default:
			return l
		}
		return nil
	}
	wanted.Line, wanted.Hosts = v.line, map[string]Binding{}
	*all = append(*all, wanted)
	return &(*all)[len(*all)-1]
}

// checkBackends finds a route that would send its requests back to itself.
func (s *listenerSet) checkBackends(site *Site, t table) {
	for _, route := range site.Routes {
		if route.Proxy == nil || route.StripPrefix || hasField(route.RequestHeaders, "Host") {
			continue
		}
		for _, backend := range route.Proxy.Backends {
			to, _, err := parseAddress(backend, strings.HasPrefix(backend, "https:"))
			if err == nil && slices.ContainsFunc(site.Listen, func(own Address) bool { return own == to || isLoopback(to) && overlap(own, to) }) {
				t.report(route.Proxy.line, "proxy %s is where this site itself listens: change one of the two ports", backend)
			}
		}
	}
}

func readAddress(v value, secure bool) (Address, bool) {
	return parsed(v, func(text string) (Address, error) {
		address, scheme, err := parseAddress(text, secure)
		switch {
		case err != nil:
		case secure && (scheme == "http" || address.Port == "80"):
			err = errors.New(`a site with a certificate serves only HTTPS: write redirect_from = ":80" to send HTTP there`)
		case !secure && (scheme == "https" || address.Port == "443"):
			err = errors.New("it would serve plain HTTP, where clients expect HTTPS: use another port, or give the site cert or acme = true")
		}
		return address, err
	})
}

func parseAddress(text string, secure bool) (a Address, scheme string, err error) {
	defaultPort := "80"
	if secure {
		defaultPort = "443"
	}
	if a.Host, a.Port, scheme, err = parse.Address(text, "localhost", defaultPort); a.Host == "localhost" {
		a.Host = "127.0.0.1"
	}
	if ip, notIP := netip.ParseAddr(a.Host); notIP == nil {
		a.Host = ip.Unmap().String()
	}
	if a.Host == "::" { // Go listens on both families for either
		a.Host = ""
	}
	return a, scheme, err
}

func isLoopback(a Address) bool { return net.ParseIP(a.Host).IsLoopback() }

// overlap reports whether two addresses cannot both be bound.
func overlap(a, b Address) bool {
	includes := func(a, b Address) bool { return a.Host == "" || a.Host == "0.0.0.0" && b.Network() == "tcp4" }
	return a.Port == b.Port && a.Port != "0" && (a.Host == b.Host || includes(a, b) || includes(b, a))
}
