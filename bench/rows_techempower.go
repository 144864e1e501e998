//go:build linux

package main

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

// techEmpowerRows are two of the tests of the TechEmpower Framework Benchmarks. README.md has their rules.
var techEmpowerRows = []row{
	techEmpowerRow("plaintext", "pipelined by 16", "text/plain", workload.Hello, 16, 256),
	techEmpowerRow("json", "not pipelined", "application/json", `{"message":"Hello, World!"}`, 1, 512),
}

func techEmpowerRow(test, manner, mediaType, body string, pipeline, connections int) row {
	headers := "Accept: " + mediaType + ",text/html;q=0.9,application/xhtml+xml;q=0.9,application/xml;q=0.8,*/*;q=0.7\r\n" +
		"Connection: keep-alive\r\n"
	e := exchange{path: "/" + test, headers: headers, pipeline: pipeline, want: []byte(body)}
	return row{
		name: "te-" + test, title: fmt.Sprintf("TechEmpower's /%s, %s, %d connections", test, manner, connections),
		program: "techempower", servers: leaders,
		work:    techEmpower{load{exchange: e, connections: connections}, mediaType},
		targets: []target{atLeast(perCPUSecond, 1, fasthttp), atLeast(perCPUSecond, 1, hertz)},
	}
}

// techEmpower is a load whose responses must also have the header that the rules ask for.
type techEmpower struct {
	load
	mediaType string
}

func (w techEmpower) measure(t *trial) (sample, error) {
	server, err := t.serve(t.serverCore)
	if err != nil {
		return nil, err
	}
	first, err := w.date(t)
	if err != nil {
		return nil, err
	}
	s, err := w.measureRunning(t, server, t.loadCore)
	if err != nil {
		return nil, err
	}
	return s, t.await("the Date field to change", 100*time.Millisecond, func() (bool, error) {
		date, err := w.date(t)
		return date != first, err
	})
}

// date checks the header of one response, and returns its Date field.
func (w techEmpower) date(t *trial) (string, error) {
	asked := time.Now()
	resp, _, err := get(t.addr, w.path)
	if err != nil {
		return "", err
	}
	return resp.Header.Get("Date"), w.checkHeader(resp, asked)
}

func (w techEmpower) checkHeader(resp *http.Response, asked time.Time) error {
	// A Date has whole seconds, and the rules let a server keep it for one more.
	const dateSlack = 3 * time.Second
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	date, _ := http.ParseTime(resp.Header.Get("Date"))
	switch {
	case mediaType != w.mediaType:
		return fmt.Errorf("the media type is %q, want %q", mediaType, w.mediaType)
	case resp.Header.Get("Server") == "":
		return errors.New("the response has no Server field")
	case date.Before(asked.Add(-dateSlack)) || date.After(time.Now()):
		return fmt.Errorf("the Date field is %q, which is not the time", resp.Header.Get("Date"))
	case resp.ContentLength < 0 && resp.TransferEncoding == nil:
		return errors.New("the response has neither Content-Length nor Transfer-Encoding")
	}
	return nil
}
