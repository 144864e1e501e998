package tracing

import (
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/httpmethod"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
)

// maxText is the most bytes of a peer's text that one attribute holds.
const maxText = 2048

// secretArgs are the query arguments whose values stay out of spans, in lower case.
var secretArgs = []string{
	"awsaccesskeyid", "signature", "sig", "x-amz-credential", "x-amz-security-token", "x-amz-signature", "x-goog-signature",
	"access_token", "api_key", "client_secret", "password", "token",
}

// text returns a copy of s that exporters accept: one bad byte would lose a whole batch.
func text[S string | []byte](s S) string {
	return strings.ToValidUTF8(string(s[:min(len(s), maxText)]), "\uFFFD")
}

// describeRequest returns a span's name and the attributes that server and client spans have in common.
func (t *Tracer) describeRequest(req *brisk.Request) (name string, attributes []attribute.KeyValue) {
	name = t.methods.Name(req.Header.Method())
	attributes = append(make([]attribute.KeyValue, 0, 12), semconv.HTTPRequestMethodKey.String(name))
	if name == httpmethod.Other {
		name, attributes = "HTTP", append(attributes, semconv.HTTPRequestMethodOriginal(text(req.Header.Method())))
	}
	if host := text(req.Host()); host != "" {
		port := 80
		if string(req.URI().Scheme()) == "https" {
			port = 443
		}
		if bare, digits, err := net.SplitHostPort(host); err == nil {
			host = bare
			if digits != "" {
				port, _ = strconv.Atoi(digits)
			}
		}
		attributes = append(attributes, semconv.ServerAddress(strings.Trim(host, "[]")), semconv.ServerPort(port))
	}
	if agent := req.Header.UserAgent(); len(agent) > 0 {
		attributes = append(attributes, semconv.UserAgentOriginal(text(agent)))
	}
	return name, attributes
}

func redact(query string) string {
	args := strings.Split(query, "&")
	for i, arg := range args {
		if name, _, ok := strings.Cut(arg, "="); ok && slices.Contains(secretArgs, strings.ToLower(name)) {
			args[i] = name + "=REDACTED"
		}
	}
	return strings.Join(args, "&")
}

func protocolVersion(protocol []byte) attribute.KeyValue {
	version := strings.TrimPrefix(text(protocol), "HTTP/")
	if version != "1.0" {
		version = strings.TrimSuffix(version, ".0")
	}
	return semconv.NetworkProtocolVersion(version)
}

func peerOf(addr net.Addr) []attribute.KeyValue {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.Port != 0 {
		return []attribute.KeyValue{semconv.NetworkPeerAddress(tcp.IP.String()), semconv.NetworkPeerPort(tcp.Port)}
	}
	return nil
}

// conclude notes how a request ended. A status of zero is none, and one from firstBad up is an error.
func conclude(span trace.Span, status, firstBad int, err error) {
	if status != 0 {
		span.SetAttributes(semconv.HTTPResponseStatusCode(status))
	}
	description := ""
	if err != nil {
		description = text(err.Error())
	}
	switch {
	case status >= firstBad:
		span.SetAttributes(semconv.ErrorTypeKey.String(strconv.Itoa(status)))
	case err != nil:
		span.SetAttributes(semconv.ErrorType(err))
	default:
		return
	}
	span.SetStatus(codes.Error, description)
}
