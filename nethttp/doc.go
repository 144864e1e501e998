// Package nethttp runs programs that were written for net/http on brisk's server.
// Write nethttp.Server where the program has http.Server, and change nothing else:
//
//	server := &nethttp.Server{Addr: ":8080", Handler: mux}
//	log.Fatal(server.ListenAndServe())
//
// Handlers see what they would under net/http, and may keep whatever it lets them keep. The server is
// stricter about where a message ends, and has default timeouts against peers that stall.
// docs/nethttp.md lists the differences.
//
// It imports brisk and the packages below it.
package nethttp
