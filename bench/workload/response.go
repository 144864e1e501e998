//go:build linux

package workload

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
)

// CheckResponses reads count responses from r, and returns how many bytes that took.
// Each must have status 200 and the given body, in the given content coding ("" or "gzip").
func CheckResponses(r io.Reader, count int, body []byte, coding string) (int, error) {
	var wire bytes.Buffer
	buffered := bufio.NewReader(io.TeeReader(r, &wire))
	for range count {
		resp, err := http.ReadResponse(buffered, nil)
		if err == nil {
			err = checkResponse(resp, body, coding)
		}
		if err != nil {
			return 0, fmt.Errorf("wrong response: %w; received %.300q", err, wire.Bytes())
		}
	}
	if extra := buffered.Buffered(); extra > 0 {
		return 0, fmt.Errorf("wrong response: %d more bytes follow it", extra)
	}
	return wire.Len(), nil
}

func checkResponse(resp *http.Response, want []byte, coding string) (err error) {
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", resp.StatusCode)
	}
	if got := resp.Header.Get("Content-Encoding"); got != coding {
		return fmt.Errorf("content coding %q, want %q", got, coding)
	}
	var body io.Reader = resp.Body
	if coding == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return err
		}
	}
	got, err := io.ReadAll(body)
	if err == nil && !bytes.Equal(got, want) {
		err = fmt.Errorf("the body of %d bytes differs from the %d expected", len(got), len(want))
	}
	return err
}
