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

// Masters and workers of every release read these names.
func TestNamesOnTheWireStayTheSame(t *testing.T) {
	const released = `{"Secret":"s","State":3,"Figures":{"Totals":{"Requests":1},"Gauges":{"IdleConns":2}},` +
		`"Memory":{"Name":"n","Layout":"l","Size":8},"WantSum":true,` +
		`"Welcome":{"Index":1,"Address":"tcp4 :80","Inherited":true,"Beat":5,"Stop":{"Idle":1,"Total":2}},` +
		`"Drain":{"Idle":3,"Total":4},"WantFigures":true,"Error":"e","Call":7,"HasFile":true}`
	var m message
	if err := json.Unmarshal([]byte(released), &m); err != nil {
		t.Fatal(err)
	}
	if again, err := json.Marshal(m); string(again) != released {
		t.Errorf("got %s, %v", again, err)
	}
}
