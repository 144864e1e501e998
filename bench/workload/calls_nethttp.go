//go:build linux

package workload

import (
	"bytes"
	"log"
	"net/http"
)

// MeasureNetHTTP is MeasureCalls for net/http's client.
func MeasureNetHTTP(transport *http.Transport) error {
	client := &http.Client{Transport: transport}
	return MeasureCalls(func() func() {
		req, err := http.NewRequest(http.MethodGet, URL(), nil)
		if err != nil {
			log.Fatal(err)
		}
		req.Header.Set("User-Agent", ServerName)
		var body bytes.Buffer
		return func() {
			resp, err := client.Do(req)
			if err != nil {
				log.Fatal(err)
			}
			body.Reset()
			_, err = body.ReadFrom(resp.Body)
			resp.Body.Close()
			CheckAnswer(resp.StatusCode, body.Bytes(), err)
		}
	})
}
