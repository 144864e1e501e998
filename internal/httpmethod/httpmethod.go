// Package httpmethod bounds the methods that become labels and span names, since a peer can make up any. It imports nothing.
package httpmethod

// Other stands for every method that is not in a Set, as in OpenTelemetry.
const Other = "_OTHER"

// A Set lists the methods that keep their names. Case matters.
type Set []string

// Standard has the methods that OpenTelemetry knows by default.
var Standard = Set{"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "QUERY", "CONNECT", "TRACE"}

// Name returns the set's string for method, or Other. Empty means GET, as in a request.
func (s Set) Name(method []byte) string {
	for _, name := range s {
		if string(method) == name || len(method) == 0 && name == "GET" {
			return name
		}
	}
	return Other
}
