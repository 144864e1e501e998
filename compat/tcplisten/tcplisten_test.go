package tcplisten_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/valyala/fasthttp/tcplisten"
)

func ExampleConfig_NewListener() {
	cfg := tcplisten.Config{DeferAccept: true, FastOpen: true}
	ln, err := cfg.NewListener("tcp4", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	defer ln.Close()
	fmt.Println(ln.Addr().Network())
	// Output: tcp
}

func TestOtherNetworksAreRefused(t *testing.T) {
	if _, err := new(tcplisten.Config).NewListener("udp", "127.0.0.1:0"); err == nil || !strings.Contains(err.Error(), `"udp"`) {
		t.Errorf("NewListener = %v, want an error that names the network", err)
	}
}
