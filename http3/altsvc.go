package http3

import (
	"bytes"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	defaultAltSvcAge = 24 * time.Hour // RFC 7838, 3.1
	maxAltSvcAge     = 30 * 24 * time.Hour
)

// findHTTP3 returns the first port on which Alt-Svc fields offer HTTP/3, and for how long, or no port.
// Offers on other hosts are left out, so that a response cannot send the client's packets elsewhere.
func findHTTP3(values [][]byte, ownHost string) (port string, age time.Duration) {
	for rest := string(bytes.Join(values, []byte(","))); rest != ""; {
		var offer string
		offer, rest = fields.CutUnquoted(rest, ',')
		service, parameters := fields.CutUnquoted(offer, ';')
		protocol, authority := cutPair(service)
		host, port, err := net.SplitHostPort(authority)
		if err != nil || protocol != "h3" || host != "" && !strings.EqualFold(host, ownHost) {
			continue
		}
		if number, err := strconv.ParseUint(port, 10, 16); err == nil && number > 0 {
			return port, ageOf(parameters)
		}
	}
	return "", 0
}

func ageOf(parameters string) time.Duration {
	for parameters != "" {
		var parameter string
		parameter, parameters = fields.CutUnquoted(parameters, ';')
		if name, value := cutPair(parameter); strings.EqualFold(name, "ma") {
			if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
				return min(time.Duration(seconds)*time.Second, maxAltSvcAge)
			}
		}
	}
	return defaultAltSvcAge
}

func cutPair(s string) (name, value string) {
	name, value, _ = strings.Cut(s, "=")
	return fields.TrimSpace(name), strings.Trim(fields.TrimSpace(value), `"`)
}
