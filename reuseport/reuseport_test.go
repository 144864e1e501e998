package reuseport_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"testing"

	"github.com/brisk/brisk/reuseport"
)

func TestASecondListenerTakesOverThePort(t *testing.T) {
	first, err := reuseport.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	second, err := reuseport.Listen("tcp", first.Addr().String())
	first.Close()
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if _, ok := second.(*net.TCPListener); !ok {
		t.Errorf("the listener is a %T", second)
	}

	client, err := net.Dial("tcp", second.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	io.WriteString(client, "hi")
	client.Close()
	server, err := second.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if got, err := io.ReadAll(server); string(got) != "hi" || err != nil {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestOtherNetworksAndBadAddressesAreRefused(t *testing.T) {
	for network, addr := range map[string]string{"udp": "127.0.0.1:0", "unix": "x.sock", "tcp4": "127.0.0.1"} {
		ln, err := reuseport.Listen(network, addr)
		if _, unsupported := errors.AsType[*reuseport.ErrNoReusePort](err); ln != nil || err == nil || unsupported {
			t.Errorf("%s %s: %v, %v", network, addr, ln, err)
		}
	}
}

func ExampleListen() {
	first, err := reuseport.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer first.Close()

	// Usually another process does this.
	second, err := reuseport.Listen("tcp4", first.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	defer second.Close()
	fmt.Println(first.Addr().String() == second.Addr().String())
	// Output: true
}
