package http1

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

// readByNetHTTP returns the body of the first message in text, and where the message ends.
func readByNetHTTP(text string, response bool) (body string, size int, err error) {
	src := strings.NewReader(text)
	r := bufio.NewReader(src)
	var stream io.Reader
	if response {
		resp, err := http.ReadResponse(r, nil)
		if err != nil {
			return "", 0, err
		}
		defer resp.Body.Close()
		stream = resp.Body
	} else {
		req, err := http.ReadRequest(r)
		if err != nil {
			return "", 0, err
		}
		stream = req.Body
	}
	all, err := io.ReadAll(stream)
	return string(all), len(text) - src.Len() - r.Buffered(), err
}

// checkMessage holds that splitting changes nothing, and that net/http, if both accept, sees the same end.
func checkMessage(t *testing.T, text string, response bool) {
	t.Helper()
	whole := read(text, response, len(text)+1)
	for _, step := range []int{1, 5} {
		split := read(text, response, step)
		// A fault in the middle of a head may show only at its end, which this input may lack.
		if whole.err != nil && errors.Is(split.err, io.ErrUnexpectedEOF) {
			continue
		}
		if fmt.Sprint(split.head, split.body, split.size, split.close, split.err) != fmt.Sprint(whole.head, whole.body, whole.size, whole.close, whole.err) {
			t.Fatalf("%q\n  by %d: %+v\n  whole: %+v", text, step, split, whole)
		}
	}
	if body, size, err := readByNetHTTP(text, response); whole.err == nil && err == nil && (size != whole.size || body != whole.body) {
		t.Fatalf("%q ends at %d with body %q; for net/http at %d with %q", text, whole.size, whole.body, size, body)
	}
}

func samples(response bool) (texts []string) {
	accepted, refused := acceptedRequests, refusedRequests
	if response {
		accepted, refused = acceptedResponses, refusedResponses
	}
	for _, c := range accepted {
		texts = append(texts, crlf(c.text+"GET /after HTTP/1.1|Host: h||"))
	}
	for _, c := range refused {
		if len(c.text) < 200 {
			texts = append(texts, crlf(c.text+"5|hello|0||"))
		}
	}
	return texts
}

func FuzzRequest(f *testing.F) {
	for _, text := range append(samples(false), browserRequest) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkMessage(t, text, false) })
}

func FuzzResponse(f *testing.F) {
	for _, text := range samples(true) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkMessage(t, text, true) })
}

func FuzzChunkedBody(f *testing.F) {
	for _, text := range samples(false) {
		if body, ok := strings.CutPrefix(text, crlf(chunked)); ok {
			f.Add(body)
		}
	}
	f.Fuzz(func(t *testing.T, body string) { checkMessage(t, crlf(chunked)+body, false) })
}

func TestMutatedMessagesEndWhereNetHTTPEndsThem(t *testing.T) {
	pieces := []string{
		"", "\r", "\n", "\r\n", "\r\n ", " ", "\t", ":", ";", ",", "\"", "0", "1", "f", "\x00", "\x7f", "\xa0",
		"Content-Length: 1\r\n", "Transfer-Encoding: chunked\r\n", "Transfer-Encoding: identity\r\n",
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, response := range []bool{false, true} {
		texts := samples(response)
		for range 10000 {
			text := texts[r.IntN(len(texts))]
			for range 1 + r.IntN(2) {
				at := r.IntN(len(text))
				text = text[:at] + pieces[r.IntN(len(pieces))] + text[at+r.IntN(2):]
			}
			checkMessage(t, text, response)
		}
	}
}
