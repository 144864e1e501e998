package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/brisk/brisk/internal/wire/fields"
	"github.com/brisk/brisk/internal/wire/http1"
)

// framingFields belong to one connection or to one message's framing, which a rule would break.
var framingFields = strings.Fields("connection content-length keep-alive te trailer transfer-encoding upgrade")

// variable matches a value that is meant to be filled in by nginx or Caddy.
var variable = regexp.MustCompile(`^(\$[a-z_]+|\{[a-z_.]+\})$`)

func readHeaders(v value, ofRequest, cached bool) map[string]string {
	data, ok := v.data.(map[string]any)
	if !ok {
		if v.given() {
			v.fail(`%s takes names and values, as in %[1]s = { X-Name = "value" }`, v.name)
		}
		return nil
	}
	rules := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(data)) {
		rule := v.child(name, v.at.key(name), data[name])
		text, isText := rule.data.(string)
		switch lower := strings.ToLower(name); {
		case slices.Contains(routeSection.keys, name):
			rule.fail("%s would be sent as a header: move it above the [site.route.%s] line, or start it with a capital if it is one", name, v.name)
		case !fields.IsToken(name):
			rule.fail("%.60q is not a header's name: use letters, digits and hyphens, with no colon", name)
		case !isText || strings.ContainsFunc(text, unicode.IsControl):
			rule.fail(`%s takes one line of text in quotes, or "" to remove the header`, name)
		case hasField(rules, name):
			rule.fail("%s is given twice, in different letter case: keep one", name)
		case slices.Contains(framingFields, lower):
			rule.fail("%s is the gateway's to set, for WebSockets too: leave it out", name)
		case variable.MatchString(text):
			rule.fail("%s: there are no variables, and a backend gets Host and X-Forwarded-For, -Host and -Proto by default: leave it out", name)
		case ofRequest && lower == "host" && text != "" && !http1.ValidHost([]byte(text)):
			rule.fail(`Host takes a name and perhaps a port, or "" for the backend's own`)
		case !ofRequest && lower == "x-request-id" && v.hasLog:
			rule.fail("%s is the gateway's to set while there is an access_log, whose lines it identifies: leave it out", name)
		case !ofRequest && cached && limitsSharing(lower, text):
			rule.fail("the route's cache does not see this %s rule, and would share the pages: have the backend send the header, or leave cache out", name)
		default:
			rules[name] = strings.TrimSpace(text)
		}
	}
	return rules
}

// limitsSharing reports whether a response's field tells a cache that not every client may be given the response.
func limitsSharing(lower, value string) bool {
	switch value = strings.ToLower(strings.TrimSpace(value)); lower {
	case "cache-control":
		return strings.Contains(value, "private") || strings.Contains(value, "no-store")
	case "vary":
		return value != "" && value != "accept-encoding"
	}
	return false
}

func hasField(rules map[string]string, name string) bool {
	for other := range rules {
		if strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}
