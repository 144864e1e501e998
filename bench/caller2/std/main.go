//go:build linux

// Command std makes calls over HTTP/2 with net/http.
package main

import (
	"net/http"

	"github.com/brisk/brisk/bench/workload"
)

func main() {
	workload.Main(func() error {
		transport := &http.Transport{Protocols: new(http.Protocols), TLSClientConfig: workload.ClientTLSConfig(), DisableCompression: true}
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
		return workload.MeasureNetHTTP(transport)
	})
}
