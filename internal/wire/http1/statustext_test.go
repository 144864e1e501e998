package http1

import (
	"fmt"
	"net/http"
	"testing"
)

func TestStatusLinesMatchTheRegistry(t *testing.T) {
	for code := -1; code <= 1000; code++ {
		text := http.StatusText(code)
		line := fmt.Sprintf("HTTP/1.1 %d %s\r\n", code, text)
		if text == "" || code == http.StatusTooEarly { // the API has no constant for 425
			text, line = "Unknown Status Code", ""
		}
		if StatusText(code) != text || StatusLine(code) != line {
			t.Errorf("%d gives %q and %q, want %q and %q", code, StatusText(code), StatusLine(code), text, line)
		}
	}
}
