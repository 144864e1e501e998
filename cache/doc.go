// Package cache is a shared HTTP cache (RFC 9111) in memory, as middleware around any handler or a proxy.
//
// It stores a response to GET if that says how long it stays fresh, or has an ETag or a Last-Modified.
// It heeds Cache-Control, CDN-Cache-Control, Expires, Vary, stale-while-revalidate and stale-if-error, answers
// conditions and ranges itself, and adds Age and Cache-Status. Concurrent misses make one call of the handler.
//
// It never stores a response that has Set-Cookie, is private or no-store, or has trailers, nor an event stream.
// A request with Authorization shares only responses that say public or s-maxage, and one with a Cookie only
// those that state a lifetime. A handler whose answer depends on anything else than the URL must say so,
// by Vary or private. The times of stale-while-revalidate and stale-if-error apply after s-maxage too.
//
// The package imports brisk and the packages below it.
package cache
