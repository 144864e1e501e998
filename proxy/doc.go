// Package proxy is a reverse proxy: a handler that passes each request on to one of several backends.
//
// Bodies, trailers, 1xx responses and upgraded connections pass in both directions, over HTTP/1.1
// or HTTP/2 on either side. Set Server.StreamRequestBody so that uploads are streamed too.
//
// It imports the root package and the internal packages below it.
package proxy
