// Package adaptor joins brisk and net/http, in every direction:
//
//   - [NewFastHTTPHandler] serves an http.Handler on a brisk Server.
//   - [HTTPHandler] serves a brisk handler on an http.Server.
//   - [Transport] sends an http.Client's requests with a brisk client.
//
// Everything that it hands to net/http's side is a copy, and stays valid as net/http promises.
// It imports brisk and the packages below it.
package adaptor
