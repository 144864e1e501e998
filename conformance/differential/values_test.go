package differential

import (
	"math"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/brisk/brisk/message"
)

var (
	anyByte   source = func(r *rand.Rand) string { return string([]byte{byte(r.IntN(256))}) }
	printable source = func(r *rand.Rand) string { return string(rune(' ' + r.IntN(95))) }

	prefix = oneOf("", "x")
	number = either(
		oneOf("0", "7", "42", "9223372036854775807", "9223372036854775808", "18446744073709551617", "1e400"),
		upTo(4, oneOf("0", "1", "9", "25", ".", "-", "+", "e", "_", " ", "x", "inf", "NaN")))

	argKey   = oneOf("a", "a", "b", "c", "", "A", "a b", "é", "k&=")
	argValue = either(number, upTo(3, anyByte), oneOf("", "v", "true", "Yes", "tRUE", "y", "a+b %41"))
	query    = upTo(8, either(printable, oneOf("a", "b", "a=", "b=1", "=", "&", "&", "&a=", "+", "%", "%2", "%20", "%61", "%zz", "é")))

	path = upTo(8, either(
		oneOf("/", "/", "/", "/a", "/segment", "b", ".", "..", "/.", "/..", "/../"),
		oneOf("/", "/c.d", "%2e", "%2F", "%20", "%25", "%3b", "%0a", "%", "+", " ", "é", "*", "\\", ":", "~")))
	host = either(
		oneOf("example.com", "Example.COM:8080", "10.0.0.1:80", "[::1]", "[FE80::1%25en0]:1", "u:p@h", "%41:%zz@h", ""),
		upTo(4, either(printable, oneOf("h", "H", ":", "80", "@", "%25", "%C3", "%41", "%", "é"))),
		joined(oneOf("["), upTo(5, oneOf("::", "::", ":", "1", "fF", "1:2:3:", "1.2.3.4", "01.2.3.4", "12345", "%25", "%25e", "%20", "%", "]", "[", "v1.")), oneOf("]", "]", "]:8", "]x", "")))
	target = joined(path, either(oneOf(""), joined(oneOf("?"), query)), oneOf("", "", "", "#", "#Top?a#b"))
	scheme = oneOf("http", "https", "HTTPS", "ftp", "a+b.c-1", "", "1x", "mailto")
	uri    = either(target, target,
		joined(scheme, oneOf("://", "://", "://", "//", ":", ":/", "::/", ":://"), host, target),
		joined(oneOf("//"), host, target),
		joined(target, oneOf("://", "//", "\n", "\x7f", "\x00"), target))
	validHost = oneOf("example.com", "Example.COM:8080", "[::1]:80", "")
	reference = joined(either(oneOf("x", "/x", "../", "?", "#"), joined(oneOf("//", "https://u:p@"), validHost, oneOf("/"))), target)

	date = either(
		oneOf("Sunday, 06-Nov-94 08:49:37 GMT", "Sunday, 06-Nov-69 08:49:37 PST", "Sun Nov  6 08:49:37 1994", "Sun, 06 Nov 1994 08:49:37 GMT", ""),
		joined(oneOf("Sun, ", "Sun, ", "Mon, ", "sun, ", "onT, ", "Sunday, ", "Sun,", ""), oneOf("06", "29", "31", "00", "6"),
			oneOf(" Nov 1994 ", " Feb 2024 ", " Feb 2023 ", " nov 0000 ", "-Nov-1994 ", "-Nov-94 ", " Nov 94 "),
			oneOf("08:49:37", "23:59:59", "00:00:00", "24:00:00", "8:49:37", "08:60:00", "08:49:60", "08:49:37.5"),
			oneOf(" GMT", " GMT", " GMT", " UTC", " PST", " gmt", " +0000", "")))

	// Both read these forms. brisk also reads every other that browsers do.
	cookieDate = joined(oneOf("Sun, ", "Mon, ", "sun, "), oneOf("06", "29", "31", "00"), oneOf(" Nov 1994 ", " Feb 2024 ", " Feb 2023 ", "-Nov-1994 "),
		oneOf("08:49:37", "23:59:59", "00:00:00", "24:00:00", "8:49:37", "08:60:00", "08:49:60"), oneOf(" GMT", " GMT", " UTC", " PST"))

	// NUL is left out: brisk turns it into a space, and fasthttp sends it.
	cookieText = upTo(4, oneOf("a", "b", "Key", " ", "\t", "=", ";", "\"", "\\", "\r", "\n", "é", ",", "\x01", "/"))
	attribute  = either(cookieText,
		joined(oneOf("max-age=", "Max-Age = ", "max-age=-"), number),
		joined(oneOf("expires=", "EXPIRES= "), cookieDate),
		joined(oneOf("domain=", "Domain=", "path=", "Path=/", "domain", "path"), cookieText),
		joined(oneOf("secure", "HttpOnly", "Partitioned", "SameSite", "\"secure\"", "=secure"), oneOf("", "", "=", "=1", " ")),
		joined(oneOf("SameSite=", "samesite = "), oneOf("Lax", "STRICT", "none", "x", "\"lax\"")))
	setCookie = joined(either(oneOf("k=v", "k=\"v\""), cookieText), upTo(4, joined(oneOf("; ", ";"), attribute)))
)

var argsSubject = register(&subject{
	ours: (*message.Args)(nil), peer: (*fasthttp.Args)(nil),
	text:       map[string][]source{"": {argKey, argValue}, "Parse": {query}},
	numbers:    map[string][]int{"": {0, 7, 1234, math.MaxInt}},
	often:      []string{"Parse", "Add"},
	state:      []string{"All", "String"},
	nilMatters: []string{"PeekMulti", "PeekMultiBytes"},
})

var uriSubject = register(&subject{
	ours: (*message.URI)(nil), peer: (*fasthttp.URI)(nil),
	// Setters get no control characters: brisk encodes them on the way out, and fasthttp sends them.
	text: map[string][]source{
		"": {query}, "Parse": {either(host, oneOf("", "example.com")), uri}, "UpdateBytesErr": {uri},
		"Update": {reference}, "SetPath": {path}, "SetHost": {validHost}, "SetScheme": {oneOf("HTTP", "https", "ws", "")},
	},
	often:  []string{"Parse", "Parse", "UpdateBytesErr", "DisablePathNormalizing"},
	state:  []string{"Scheme", "Username", "Password", "Host", "Path", "PathOriginal", "QueryString", "Hash", "FullURI"},
	spoils: []string{"Parse", "UpdateBytesErr"},
	parts:  map[string]*subject{"QueryArgs": argsSubject},
	known: func(calls []string, ours, peer string) bool {
		return excused([]difference{{why: "a path that is kept as it was given is also the base of a relative one", calls: `DisablePathNormalizing = true.*Update\w*\("[^/?#]`}}, calls, ours, peer)
	},
})

var cookieSubject = register(&subject{
	ours: (*message.Cookie)(nil), peer: (*fasthttp.Cookie)(nil),
	text:    map[string][]source{"": {cookieText}, "Parse": {setCookie}, "SetPath": {either(path, cookieText)}},
	numbers: map[string][]int{"": {-1, 0, 1, 2, 3, 4, 5, 3600}},
	often:   []string{"Parse", "ParseBytes"},
	state:   []string{"Key", "Value", "Domain", "Path", "Expire", "MaxAge", "String"},
})

func TestArgsMatch(t *testing.T)     { compare(t, argsSubject, 4000) }
func TestURIMatches(t *testing.T)    { compare(t, uriSubject, 8000) }
func TestCookieMatches(t *testing.T) { compare(t, cookieSubject, 5000) }

// For an empty value fasthttp gives nil or not, depending on what its memory held before. Brisk never does.
func TestAbsentArgsAreNilOnBoth(t *testing.T) {
	strict := *argsSubject
	strict.nilMatters = []string{"Peek", "PeekBytes"}
	strict.known = func(_ []string, ours, peer string) bool { return ours == `""` && peer == "nil" }
	compare(t, &strict, 1000)
}

// parsedIPv4 hides what is left in the destination after an error.
func parsedIPv4(parse func(net.IP, []byte) (net.IP, error)) any {
	return func(dst net.IP, text []byte) (net.IP, bool) {
		if ip, err := parse(dst, text); err == nil {
			return ip, true
		}
		return nil, false
	}
}

func TestFunctionsMatch(t *testing.T) {
	bytes := upTo(6, either(anyByte, printable))
	ip := oneOf("", "\x01\x02\x03\xff", "abc", "abcde", string(net.IPv6loopback), string(net.IPv4bcast))
	octet := oneOf("0", "1", "10", "255", "255", "007", "256", "", "+1")
	dot := oneOf(".", ".", ".", ".", ".", ".1.", "")
	position := oneOf("", "", "0", "1", "5", "9", "10", "99", "-", "1,2", " 1", "99999999999999999999")
	params := upTo(8, oneOf("t/h", ";", "; ", ";a=", "; b=c", ";\tq=\"", "\"", "\\", "=", " ", ",", "x", "é", "*'"))
	for _, f := range []struct {
		name       string
		ours, peer any
		text       []source
		numbers    []int
	}{
		{"AppendHTMLEscape", message.AppendHTMLEscape, fasthttp.AppendHTMLEscape, []source{prefix, bytes}, nil},
		{"AppendHTMLEscapeBytes", message.AppendHTMLEscapeBytes, fasthttp.AppendHTMLEscapeBytes, []source{prefix, bytes}, nil},
		{"AppendHTTPDate", message.AppendHTTPDate, fasthttp.AppendHTTPDate, []source{prefix}, nil},
		{"AppendIPv4", message.AppendIPv4, fasthttp.AppendIPv4, []source{prefix, ip}, nil},
		{"AppendQuotedArg", message.AppendQuotedArg, fasthttp.AppendQuotedArg, []source{prefix, bytes}, nil},
		{"AppendUnquotedArg", message.AppendUnquotedArg, fasthttp.AppendUnquotedArg, []source{prefix, query}, nil},
		{"AppendUint", message.AppendUint, fasthttp.AppendUint, []source{prefix}, []int{-1, 0, 9, 10, 12345, math.MaxInt}},
		{"ParseUint", message.ParseUint, fasthttp.ParseUint, []source{number}, nil},
		{"ParseUfloat", message.ParseUfloat, fasthttp.ParseUfloat, []source{number}, nil},
		{"ParseHTTPDate", message.ParseHTTPDate, fasthttp.ParseHTTPDate, []source{date}, nil},
		{"ParseIPv4", parsedIPv4(message.ParseIPv4), parsedIPv4(fasthttp.ParseIPv4), []source{ip, joined(octet, dot, octet, dot, octet, dot, octet)}, nil},
		{
			"ParseByteRange", message.ParseByteRange, fasthttp.ParseByteRange,
			[]source{joined(oneOf("bytes=", "bytes=", "bytes=", "Bytes=", "bytes", ""), position, oneOf("-", "-", "-", ""), position)},
			[]int{-1, 0, 1, 10},
		},
		{"VisitHeaderParams", message.VisitHeaderParams, fasthttp.VisitHeaderParams, []source{params}, nil},
		{"HasNonHTTPSchemeWithoutAuthority", message.HasNonHTTPSchemeWithoutAuthority, fasthttp.HasNonHTTPSchemeWithoutAuthority, []source{uri}, nil},
	} {
		compareFuncs(t, f.name, f.ours, f.peer, maker{text: f.text, numbers: f.numbers}, 4000)
	}
}

func TestStatusCodesMatch(t *testing.T) {
	for code := -1; code <= 1000; code++ {
		if got, want := message.StatusMessage(code), fasthttp.StatusMessage(code); got != want {
			t.Errorf("StatusMessage(%d) = %q, want %q", code, got, want)
		}
		if got, want := message.StatusCodeIsRedirect(code), fasthttp.StatusCodeIsRedirect(code); got != want {
			t.Errorf("StatusCodeIsRedirect(%d) = %v, want %v", code, got, want)
		}
	}
}
