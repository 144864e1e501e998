package differential

// The calls of these start with a line of the server's settings, and one of the requests.
var exchangeDifferences = []difference{
	{why: "HTTP/1.0 has no chunks: a body of unknown length ends with the close", calls: `HTTP/1\.0.*(Stream|Trailer)`, ours: `^wire`, peer: `chunked|Trailer`},
	{why: "as above: the requests that follow are not served", calls: `HTTP/1\.0\\r\\nConnection: keep-alive.*\n(SetBodyStream|Timeout[^\n]*Trailer)`, ours: `^wire`, peer: `^[^w]`},
	{why: "a relative redirect starts from the path as the peer sent it", calls: `/a//b/.*Redirect\w*\("(to|\.\./|\?|")`, ours: `^wire .*Location: http://[^/]*/a/(/|up)`},
	{why: "a file that could be sent compressed says Vary when it is not, too", calls: `SendFile`, ours: `Vary: Accept-Encoding`},
	{why: "a small file is sent from memory, and so is no stream", calls: `SendFile.*IsBodyStream`, ours: `^IsBodyStream\(\) = false`},
	{why: "a file is sent whatever the status was; fasthttp gives up the connection", calls: `(NotModified|[23]04\)).*SendFile`},
	{why: "a response whose body is skipped still says where it ends", calls: `SkipBody = true`, ours: `^wire`},
	{why: "a multipart body is streamed like any other", calls: `StreamRequestBody.*multipart.*RequestBodyStream`, ours: `not nil$`},
	{why: "a 304 is sent without framing", ours: `^wire .*304 Not Modified`, peer: `Content-Length|chunked`},
	{why: "a stream keeps its length under a status that has no body, as that may change", calls: `(NotModified|[23]04\)).*SetBodyStream`, ours: `^wire`},
	{why: "removing a field keeps the order of the others", calls: `SetBodyStream`, ours: `^wire`, reordered: true},
	{why: "NoDefaultDate outlasts a reset of the response", calls: `NoDefaultDate.*\n(Error|NotFound|NotModified|Timeout|SendFile)`, peer: `Date: now`},
	{why: "so does NoDefaultContentType", calls: `NoDefaultContentType.*\n(NotFound|NotModified|Timeout|SendFile)`, peer: `text/plain`},
	{why: "after a timeout the handler has no connection", calls: `Timeout.*EarlyHints`, ours: `^EarlyHints\(\) = error`},
	{why: "a timeout keeps a connection whose upload is whole", calls: `StreamRequestBody.*Timeout`, ours: `^wire|^[^w]`, peer: `Connection: close`},
	{why: "the limit holds, since the form is parsed on first use", calls: `MultipartFormWithLimit\(10\)`, ours: `^MultipartFormWithLimit.*error`},
}
