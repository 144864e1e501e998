package config

import (
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/internal/autotls"
	"github.com/brisk/brisk/internal/hostname"
)

// readSite leaves Listen to a listenerSet.
func readSite(t table) Site {
	site := Site{ACME: t.get("acme").flag()}
	hosts := t.get("hosts")
	site.Hosts = parsedList(hosts, func(text string) (string, error) { return parseHost(text, site.ACME) })
	if !hosts.given() {
		site.Hosts = []string{hostname.Any}
		if site.ACME {
			t.get("acme").fail(`acme needs the names to order certificates for: add hosts = ["example.com"]`)
		}
	}
	readCertificate(t, &site)

	if !t.get("route").given() {
		t.fail("the site has no route: add a [[site.route]] below it")
	}
	lines := map[string]int{}
	routeTables := t.get("route").tables(routeSection, "[[site.route]]")
	for _, routeTable := range routeTables {
		route, hasPath := readRoute(routeTable)
		path, key := routeTable.get("path"), strings.ToLower(route.Prefix)
		if line, taken := lines[key]; taken && hasPath {
			path.fail("line %d has a route for %s/ already, and a final slash or letter case makes no other: merge the two, or change a path", line, route.Prefix)
		} else if hasPath {
			lines[key] = path.line
		}
		site.Routes = append(site.Routes, route)
	}
	for i, routeTable := range routeTables {
		if redirectsToItself(&site.Routes[i], &site) {
			routeTable.get("redirect").fail("the redirect leads back to this route: give the new path a route of its own, or name another host")
		}
	}
	return site
}

func parseHost(text string, forACME bool) (string, error) {
	if forACME {
		return autotls.ParseHost(text)
	}
	if text == "_" {
		return "", errors.New("leave hosts out, and the site takes every name that no other has")
	}
	if ascii, err := idna.Punycode.ToASCII(strings.ToLower(text)); err == nil {
		text = ascii
	}
	return hostname.Pattern(text)
}

func readCertificate(t table, site *Site) {
	cert, key := t.get("cert"), t.get("key")
	switch {
	case site.ACME:
		cert.refuse("with acme = true: keep one of the two")
		key.refuse("with acme = true: keep one of the two")
		return
	case !cert.given():
		key.refuse(`without its certificate: add cert = "FILE"`)
		return
	}
	site.Cert, site.Key = cert.path(), key.path()
	if site.Cert == "" || key.given() && site.Key == "" {
		return
	}
	leaf, err := input.KeyPair{Cert: site.Cert, Key: site.Key, CertName: "cert", KeyName: "key"}.Check()
	switch {
	case err != nil:
		cert.fail("%v", err)
	case len(site.Hosts) > 0 && !slices.ContainsFunc(site.Hosts, func(host string) bool { return covers(leaf, host) }):
		cert.fail("%s is for %q, and for none of the site's hosts: use another certificate, or correct hosts", site.Cert, leaf.DNSNames)
	}
	if site.Key == "" {
		site.Key = site.Cert
	}
	t.secrets = append(t.secrets, site.Key)
}

// covers reports whether a certificate is valid for some name that pattern matches.
func covers(leaf *x509.Certificate, pattern string) bool {
	if suffix, isWild := strings.CutPrefix(pattern, "*"); isWild {
		return suffix == "" || slices.ContainsFunc(leaf.DNSNames, func(name string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) })
	}
	return leaf.VerifyHostname(pattern) == nil
}
