package preforkipc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzMessages(f *testing.F) {
	f.Add([]byte("\n{\"WantFigures\":true,\"Figures\":{\"Totals\":{\"Requests\":3}}}\n"))
	f.Add([]byte("{\"HasFile\":true,\"Call\":7}\n{"))
	f.Fuzz(func(t *testing.T, lines []byte) {
		c := &conn{lines: bufio.NewScanner(bytes.NewReader(lines))}
		for m, err := c.receive(); err == nil; m, err = c.receive() {
			if m.file != nil {
				t.Fatal("a message has a file that was never sent")
			}
			if m.Figures != nil {
				m.Figures.Stats()
			}
			text, err := json.Marshal(m)
			if err != nil || bytes.Contains(text, []byte("\n")) {
				t.Fatalf("%+v is not one line again: %q, %v", m, text, err)
			}
		}
	})
}
