//go:build linux

// Package workload holds what the benchmark's programs have in common, so that they differ only
// in the HTTP library. It imports no HTTP library but net/http, whose parser checks responses.
package workload

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"time"
)

// What every server sends, so that responses have the same size.
const (
	ServerName = "bench"
	Hello      = "Hello, World!"
	TextType   = "text/plain; charset=utf-8"
	JSONType   = "application/json"
)

// A Message is the object of TechEmpower's JSON test.
type Message struct {
	Message string `json:"message"`
}

// NewMessageJSON makes a Message and serialises it, as that test requires for each request.
func NewMessageJSON() []byte {
	text, err := json.Marshal(&Message{Message: Hello})
	check(err)
	return text
}

// How long the handlers of /sleep and /spin take.
const (
	SleepTime = 100 * time.Millisecond
	SpinTime  = 2 * time.Second
)

// Spin computes for SpinTime without blocking.
func Spin() {
	for end := time.Now().Add(SpinTime); time.Now().Before(end); {
	}
}

// Noise returns n bytes that don't compress, the same at every call.
func Noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b) // never fails
	return b
}

// JSON returns a list of records of about 16 KB, the same at every call.
func JSON() []byte {
	random := rand.New(rand.NewPCG(1, 2))
	cities := []string{"Lisbon", "Nairobi", "Osaka", "Quito", "Tallinn", "Winnipeg"}
	b := []byte("[")
	for id := 1; len(b) < 16<<10; id++ {
		b = fmt.Appendf(b, `{"id":%d,"email":"user%d@example.com","city":%q,"balance":%.2f,"active":%t,"token":"%016x"},`,
			id, random.IntN(1e5), cities[random.IntN(len(cities))], random.Float64()*1e4, random.IntN(2) == 0, random.Uint64())
	}
	b[len(b)-1] = ']'
	return b
}
