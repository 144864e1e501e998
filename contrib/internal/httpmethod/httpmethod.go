// Package httpmethod bounds the methods that become labels and span names, since a peer can make up any. It imports nothing.
package httpmethod

// Other stands for every method that is not a standard one, as in OpenTelemetry.
const Other = "_OTHER"

var known = [...]string{"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "QUERY", "CONNECT", "TRACE"}

// Known returns a standard method as a constant, and otherwise Other. Empty means GET, as in a request.
func Known(method []byte) string {
	if len(method) == 0 {
		return known[0]
	}
	for _, name := range &known {
		if string(method) == name {
			return name
		}
	}
	return Other
}
