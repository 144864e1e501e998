package differential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A difference is one way in which the headers are meant to differ from fasthttp's.
// It applies when the calls so far, and the two outcomes, match its patterns.
type difference struct {
	why               string
	calls, ours, peer string
	reordered         bool // and the outcomes must hold the same words
}

var headerDifferences = []difference{
	{
		why:   "removing a field keeps the order of the others; fasthttp moves the last one into the gap",
		calls: `Del|[Tt]railer|[Cc]ookie: |[Cc]onnection|Length\(-[12]\)|chunked|(Add|Read)\w*\(.*Set`, reordered: true,
	},
	{why: "so the first of two values stays the first", calls: `(?i)Read\(.*\\n(x-a|x-b|foo|referer|range|accept-encoding):.*(Del|SetContentLength).*\nPeek`, ours: `^"[^"]`, peer: `^"[^"]`},
	{
		why:   "the framing that is written follows from the length alone",
		calls: `(?i)(chunked|Length\(-[12]\)).*((Set|Add)\w*\("Content-Length|Del\w*\("(Content-Length|Transfer-Encoding))`,
	},
	{why: "a chunked request has the length -1", calls: `SetContentLength\(-2\)`, ours: `-1`, peer: `-2`},
	{why: "HTTP/1.0 has no chunks", calls: `chunked|Length\(-[12]\)`, ours: `HTTP/1\.1`, peer: `HTTP/1\.0`},
	{why: "1xx and 204 are never framed", ours: `HTTP/\S+ (1\d\d|204)`, peer: `Content-Length|chunked`},
	{why: "a message does not ask both to keep and to close its connection", peer: `(?i)Connection: keep-alive\\r.*Connection: close`},
	{why: "a body that runs until the close always closes", calls: `Read\(reader\("HTTP.*Upgrade`, ours: `close|true|^\d|Connection`},
	{why: "received trailers of a request are not found by Peek", calls: `ReadTrailer.*\nPeek(All|Bytes|Canonical)?\([^\n]*$`, ours: `^(""|\[.*\])$`},
	{why: "a peer's announcement does not move a field that the program sets", calls: `([Tt]railer: |ReadTrailer).*(Set|Add)`},
	{why: "fields with a meaning to brisk are found in any case, even when names keep theirs", calls: `DisableNormalizing.*"(connection|content-TYPE|host)"|DisableNormalizing.*Read\(`},
	{why: "a name is found in any case once normalising is back on", calls: `DisableNormalizing.*EnableNormalizing`},
	{why: "a Set-Cookie is known by the name that a client reads from it", calls: `Cookie\(\{[^\n]*Set(Key|Value)|DelClientCookie\w*\("(a\\nb)?"`},
	{why: "RawHeaders is what was received; in fasthttp AllInOrder rewrites it", calls: `AllInOrder.*(RawHeaders|AllInOrder)`},
	{why: "\"close\" overrules the other Connection fields that came with it", calls: `Connection: close.*[Cc]onnection: |[Cc]onnection: .*Connection: close`},
	{why: "a received length is kept whatever the status was", calls: `HTTP/1.1 (101|204|304).*SetStatusCode`},
	{why: "a body that runs until the close has no Content-Length", calls: `SetContentLength\(-2\)`, peer: `Content-Length|chunked|^\[?"?\d`},
	{why: "a negative status is sent as 200, and so is framed like one", calls: `SetStatusCode\(-1\)`, ours: `Length|chunked|Content-Type|\d`},
	{why: "announcing a field that has a place of its own does not lose it", calls: `Trailer[^\n]*(User-Agent|Server|Date)`},
	{why: "a received trailer never becomes a field of the header", calls: `ReadTrailer.*"Trailer"`},
	{why: "SetTrailer keeps a name that it lists in any case", calls: `DisableNormalizing.*(SetTrailer|"Trailer")`},
	{why: "a request's cookies keep their quotes and blanks", calls: `(?i)"Cookie", |cookie: `, reordered: true},
	{why: "as above, with the count of the bytes", calls: `WriteTo\(w\)$`, ours: `Cookie: .*(b;d=|=\\"[ve]\\")`, peer: `Cookie: .*(b; d=|k=v|d=e)`},
	{why: "Add keeps the earlier lines of a list", calls: `(?i)connection.*Add\w*\("connection"|content-?encoding.*Add\w*\("Content-Encoding"`},
	{why: "so does reading", calls: `Content-Encoding: .*Content-Encoding: |Add\w*\("Content-Encoding".*(Add\w*\("Content-Encoding"|ContentEncoding\(\))`},
	{why: "cookies of one name are all sent if their paths or domains differ", calls: `(?i)(SetCookie|Set-Cookie).*\nSetCookie\(`, ours: `(?i)path=|domain=`},
	{why: "see TestVerbatimRequestsMatch", calls: `DisableSpecialHeader`},
}

func knownOfHeaders(calls []string, ours, peer string) bool {
	return excused(headerDifferences, calls, ours, peer)
}

func excused(differences []difference, calls []string, ours, peer string) bool {
	all := strings.Join(calls, "\n")
	return slices.ContainsFunc(differences, func(d difference) bool {
		return matches(d.calls, all) && matches(d.ours, ours) && matches(d.peer, peer) &&
			(!d.reordered || slices.Equal(sortedWords(ours), sortedWords(peer)))
	})
}

var patterns sync.Map

func matches(pattern, text string) bool {
	compiled, ok := patterns.Load(pattern)
	if !ok {
		compiled = regexp.MustCompile("(?s)" + pattern)
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}

var word = regexp.MustCompile(`\\[rn]|[\w-]+`)

func sortedWords(text string) []string {
	return slices.Sorted(slices.Values(word.FindAllString(text, -1)))
}
