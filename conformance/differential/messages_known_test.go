package differential

var messageDifferences = []difference{
	{why: "fasthttp panics on a negative limit", calls: `ContinueReadBodyStream\([^\n]*, -1, `},
	{why: "a request is never written without a host", calls: `SetHost\w*\(""\)|SetURI\(`, ours: `error`},
	{why: "a URI without a host leaves the Host field in place", ours: `Host: `, peer: `HTTP/1.1\\r\\n([^H]|$)`},
	{why: "a request that could not be written keeps its stream", calls: `(SetHost\w*\(""\)|SetURI\().*String\(\)\n(Body|IsBodyStream)`, peer: `^(""|false)$`},
	{why: "removing a field keeps the order of the others", calls: `chunked|Stream|Trailer|Length\(-1`, reordered: true},
	{why: "RequestURI does not make a request forget its only host", calls: `\nRequestURI\(\)\n`, peer: `^error|^0, error|^""$|http:///|Host:""|String:error|field\.example`},
	{why: "as above: fasthttp failed to write, and so kept the stream", calls: `\nRequestURI\(\)\n.*String\(\)\n(Body|IsBodyStream)`},
	{why: "a streamed body is kept as its form is parsed, and is then no stream", calls: `Stream.*MultipartForm`},
	{why: "a stream's bytes are not in the buffer as well, and errors in it come from the stream; see TestRequestsAreStreamedAlike",
		calls: `(Write|String\(\)|Read|SetContentLength|SetBodyStream).*ContinueReadBodyStream`},
	{why: "ReleaseBody leaves a stream alone", calls: `(Stream|SendFile).*ReleaseBody\(-1\)`},
	{why: "a response with a body is always framed", calls: `StreamBody = true.*ReadBody`, ours: `Content-Length: 0`},
	{why: "chunks that have arrived together are passed on as one", calls: `StreamBody = true.*x=y`, ours: `5\\r\\nhello`},
	{why: "a write that overruns the declared size is held back, so that the peer cannot take a cut body for a whole one",
		calls: `SetBodyStream\([^\n]*, [015]\)|SetContentLength`, ours: `error \| wrote`, peer: `error \| wrote`},
	{why: "a stream must have its declared size even when it is compressed",
		calls: `(SetBodyStream\([^\n]*, \d+\)|SetContentLength|Read).*Write(Gzip|Deflate)`, ours: `^error`},
	{why: "a compressed stream is cut into other chunks; see TestCompressedStreamsDecodeAlike",
		calls: `Write(Gzip|Deflate)`, ours: `Content-Encoding: .*chunked`, peer: `Content-Encoding: .*chunked`},
	{why: "a response without a body is not marked as compressed", calls: `(204|304).*Write(Gzip|Deflate)`, peer: `Content-Encoding`},
	{why: "a body that is read replaces a stream or a raw body; in fasthttp it is hidden behind them",
		calls: `(SetBodyStream|SetBodyRaw|SendFile|ContinueReadBodyStream|StreamBody = true.*Read).*ReadBody`},
	{why: "a stream keeps its length when the status has no body, as that may change", calls: `(204|304).*(SetBodyStream|SendFile)`},
	{why: "a truncated body is io.ErrUnexpectedEOF", calls: `Read[^\n]*$`, ours: `^error$`, peer: `^EOF$`},
	{why: "a stream that failed stays an error; fasthttp makes the error's text the body",
		calls: `(ContinueReadBodyStream|StreamBody = true)`, ours: `error|EOF|brisk: `},
	{why: "as above, when no body is written", calls: `StreamBody = true.*(zz|he")`, ours: `^""$|\\r\\n\\r\\n"`},
}

func knownOfMessages(calls []string, ours, peer string) bool {
	return excused(messageDifferences, calls, ours, peer)
}
