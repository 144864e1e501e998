package config

import (
	"fmt"
	"slices"
	"strings"
)

// A section is a kind of table, and the keys that it may have.
type section struct {
	place string // completes "it belongs"
	keys  []string
}

var (
	topSection = &section{"at the top of the file, above the first [[site]]", strings.Fields(
		"site workers trusted_proxies admin access_log log_format acme_email acme_server acme_ca acme_dir")}
	siteSection = &section{"under [[site]], above its first [[site.route]]", strings.Fields(
		"route listen hosts cert key acme redirect_from")}
	routeSection = &section{"under a [[site.route]]", slices.Concat(
		strings.Fields("path proxy files redirect strip_prefix headers compress allow rate_limit passwords max_body"),
		keysOfKind["proxy"], keysOfKind["files"], keysOfKind["redirect"])}

	// keysOfKind holds the keys that have an effect only in one kind of route.
	keysOfKind = map[string][]string{
		"proxy":    strings.Fields("weights balance health timeout stall_timeout ca request_headers cache"),
		"files":    {"spa", "list"},
		"redirect": {"status"},
	}
)

// otherNames holds what nginx, Caddy and habit call our keys.
var otherNames = map[string]string{
	"site":            "server servers sites",
	"route":           "location locations routes handle",
	"listen":          "port addr address bind",
	"hosts":           "host hostname server_name domain domains name names",
	"cert":            "ssl_certificate certificate cert_file tls_cert tls",
	"key":             "ssl_certificate_key key_file tls_key",
	"path":            "prefix match",
	"proxy":           "proxy_pass reverse_proxy backend backends upstream upstreams to",
	"files":           "root dir folder static file_server",
	"redirect":        "return redir",
	"strip_prefix":    "strip",
	"headers":         "add_header response_headers",
	"request_headers": "proxy_set_header header_up",
	"compress":        "gzip encode compression",
	"allow":           "allow_from allowlist whitelist",
	"rate_limit":      "rate limit_req",
	"passwords":       "auth basic_auth auth_basic auth_basic_user_file htpasswd users",
	"max_body":        "client_max_body_size body_limit max_body_size",
	"cache":           "proxy_cache cache_size",
	"list":            "autoindex browse",
	"timeout":         "proxy_read_timeout",
	"health":          "health_path health_check",
	"workers":         "worker_processes prefork",
	"trusted_proxies": "trust set_real_ip_from",
	"access_log":      "log log_file",
	"admin":           "metrics",
}

// meant returns the key of the section that an unknown one probably stands for, or "".
func (s *section) meant(key string) string {
	for _, ours := range s.keys {
		if slices.Contains(strings.Fields(otherNames[ours]), strings.ToLower(key)) {
			return ours
		}
	}
	return closest(key, s.keys)
}

// explain says what to do about a key that the section lacks, and returns the section's key that was meant, or "".
func (s *section) explain(key string) (text, meant string) {
	sections := []*section{topSection, siteSection, routeSection}
	if key == "route" {
		return "a route belongs to a site: write [[site.route]], below a [[site]]", ""
	}
	for _, other := range sections {
		if slices.Contains(other.keys, key) {
			return fmt.Sprintf("%s has no effect here: it belongs %s", key, other.place), ""
		}
	}
	if meant = s.meant(key); meant != "" {
		return fmt.Sprintf("unknown key %.60q: did you mean %s?", key, meant), meant
	}
	for _, other := range sections {
		if elsewhere := other.meant(key); elsewhere != "" {
			return fmt.Sprintf("unknown key %.60q: did you mean %s? It belongs %s", key, elsewhere, other.place), ""
		}
	}
	return fmt.Sprintf("unknown key %.60q: the keys here are %s", key, strings.Join(s.keys, ", ")), ""
}
