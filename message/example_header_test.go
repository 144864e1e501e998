package message_test

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/brisk/brisk/message"
)

func ExampleRequestHeader_Read() {
	r := bufio.NewReader(strings.NewReader("GET /inbox HTTP/1.1\r\nhost: example.com\r\ncookie: theme=dark\r\n\r\n"))
	var h message.RequestHeader
	if err := h.Read(r); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s %s in the %s theme\n", h.Method(), h.RequestURI(), h.Cookie("theme"))
	for name, value := range h.All() {
		fmt.Printf("%s: %s\n", name, value)
	}
	// Output:
	// GET /inbox in the dark theme
	// Host: example.com
	// Cookie: theme=dark
}

func ExampleResponseHeader_Add() {
	var h message.ResponseHeader
	h.Add("vary", "Origin")
	h.Add("Vary", "Accept")
	fmt.Printf("%s %q\n", h.Peek("VARY"), h.PeekAll("Vary"))
	// Output: Origin ["Origin" "Accept"]
}

func ExampleResponseHeader_trailers() {
	var h message.ResponseHeader
	if err := h.SetTrailer("X-Checksum"); err != nil {
		fmt.Println(err)
		return
	}
	h.Set("X-Checksum", "9a0364b9")
	fmt.Printf("%q\n", h.TrailerHeader())
	// Output: "X-Checksum: 9a0364b9\r\n\r\n"
}
