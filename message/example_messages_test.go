package message_test

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"mime/multipart"
	"os"
	"strings"

	"github.com/brisk/brisk/message"
)

func ExampleRequest() {
	req := message.AcquireRequest()
	defer message.ReleaseRequest(req)

	req.SetRequestURI("http://example.com/login")
	req.Header.SetMethod(message.MethodPost)
	req.Header.SetContentType("application/x-www-form-urlencoded")
	req.PostArgs().Set("user", "Ann Lee")

	fmt.Println(strings.ReplaceAll(req.String(), "\r\n", "\n"))
	// Output:
	// POST /login HTTP/1.1
	// Host: example.com
	// Content-Type: application/x-www-form-urlencoded
	// Content-Length: 12
	//
	// user=Ann+Lee
}

func ExampleResponse_ReadLimitBody() {
	r := bufio.NewReader(strings.NewReader("HTTP/1.1 404 Not Found\r\nContent-Length: 4\r\n\r\ngone"))

	var resp message.Response
	if err := resp.ReadLimitBody(r, 1<<20); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d %s\n", resp.StatusCode(), resp.Body())
	// Output: 404 gone
}

func ExampleResponse_SetBodyStreamWriter() {
	var resp message.Response
	resp.SetBodyStreamWriter(func(w *bufio.Writer) {
		for i := range 3 {
			fmt.Fprintln(w, "event", i)
			if w.Flush() != nil {
				return // the reader has gone
			}
		}
	})
	if err := resp.BodyWriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// event 0
	// event 1
	// event 2
}

func ExampleRequest_MultipartForm() {
	var req message.Request
	defer req.Reset() // removes any temporary files

	parts := multipart.NewWriter(req.BodyWriter())
	req.Header.SetMultipartFormBoundary(parts.Boundary())
	file, _ := parts.CreateFormFile("doc", "résumé.txt")
	io.WriteString(file, "hello")
	parts.Close()

	form, err := req.MultipartForm()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(form.File["doc"][0].Filename, form.File["doc"][0].Size)
	// Output: résumé.txt 5
}
