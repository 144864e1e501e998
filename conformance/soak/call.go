//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"slices"
)

const (
	smallBody = 8 << 10
	largeBody = 512 << 10
	// spooledForm is more than a server keeps in memory.
	spooledForm = 4<<20 + 1
)

// A call is a request, and the response that it must get.
type call struct {
	token   token
	method  string
	path    string
	header  map[string]string
	body    []byte
	chunked bool // the body's length is not stated

	status int
	coding string // if it is set, the response must have it
	want   []byte
}

// get asks a page of site.go for size bytes.
func get(page string, size int) *call {
	t := newToken()
	return &call{
		token: t, method: http.MethodGet, path: fmt.Sprintf("/%s?token=%s&size=%d", page, t, size),
		header: map[string]string{tokenField: string(t)}, status: http.StatusOK, want: t.answer(size),
	}
}

func post(page string, size int) *call {
	c := get(page, someSize(smallBody))
	c.method, c.body, c.chunked = http.MethodPost, c.token.upload(size), oneIn(2)
	c.path += fmt.Sprint("&upload=", size)
	return c
}

func smallCall() *call {
	if oneIn(4) {
		return post("upload", someSize(smallBody))
	}
	c := get(oneOf("bytes", "bytes", "late", "reader"), someSize(smallBody))
	if oneIn(8) {
		c.header["Cookie"] = "padding=" + string(c.token.upload(someSize(32<<10)))
	}
	return c
}

func downloadCall() *call { return get(oneOf("bytes", "reader", "pieces"), someSize(largeBody)) }

func compressedCall() *call {
	const smallestCompressed = 200
	c := get(oneOf("bytes", "pieces"), smallestCompressed+someSize(64<<10))
	c.path += "&compress"
	return c.accepting(oneOf("gzip", "deflate", "br", "zstd", ""))
}

// accepting with no coding leaves the choice, and the decoding, to the client.
func (c *call) accepting(coding string) *call {
	if c.coding = coding; coding != "" {
		c.header["Accept-Encoding"] = coding
	}
	return c
}

func uploadCall() *call {
	c := post("upload", someSize(largeBody))
	if oneIn(4) {
		c.header["Expect"] = "100-continue"
	}
	return c
}

func echoCall() *call {
	c := post("echo", someSize(largeBody))
	c.want = c.body
	return c
}

// retiringCall is no larger than the proxy can send again.
func retiringCall() *call {
	c := post(retiringPage, someSize(64<<10))
	c.want = c.body
	return c
}

func formCall() *call {
	size := someSize(largeBody)
	if oneIn(40) {
		size = spooledForm
	}
	return formOf(size)
}

func formOf(size int) *call {
	c := post("form", size)
	var body bytes.Buffer // writes to it cannot fail
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile(string(c.token), "upload.txt")
	_, _ = file.Write(c.body)
	form.Close()
	c.body, c.header["Content-Type"] = body.Bytes(), form.FormDataContentType()
	return c
}

func fileCall() *call {
	name, content := staticFile(rand.IntN(fileCount))
	c := get("file/"+name, 0)
	c.want = content
	switch rand.IntN(3) {
	case 0:
		return c.accepting(oneOf("gzip", "br", "zstd", ""))
	case 1:
		first := rand.IntN(len(content))
		last := first + rand.IntN(len(content)-first)
		c.header["Range"] = fmt.Sprintf("bytes=%d-%d", first, last)
		c.status, c.want = http.StatusPartialContent, content[first:last+1]
	}
	c.header["Accept-Encoding"] = "identity"
	return c
}

func eventsCall() *call {
	c := get("events", 1+rand.IntN(20*eventSize))
	var stream []byte
	for data := range slices.Chunk(c.want, eventSize) {
		stream = fmt.Appendf(stream, "data: %s\n\n", data)
	}
	c.want = stream
	return c
}

// request returns c in net/http's terms.
func (c *call) request(ctx context.Context, to *target) *http.Request {
	req, err := http.NewRequestWithContext(ctx, c.method, to.url("http", c.path), bytes.NewReader(c.body))
	if err != nil {
		panic(err) // the method and the URL are this program's own
	}
	if c.chunked {
		req.ContentLength = -1
	}
	for name, value := range c.header {
		req.Header.Set(name, value)
	}
	return req
}

// wire returns c as HTTP/1.1.
func (c *call) wire(to *target) []byte {
	var wire bytes.Buffer
	_ = c.request(context.Background(), to).Write(&wire) // from memory to memory
	return wire.Bytes()
}

// replyOf reads a response through body, which is resp.Body or a wrapper of it.
func replyOf(resp *http.Response, body io.Reader) (r reply, err error) {
	r = reply{status: resp.StatusCode, token: token(resp.Header.Get(tokenField)), coding: resp.Header.Get("Content-Encoding")}
	r.body, err = readBody(body)
	return r, err
}
