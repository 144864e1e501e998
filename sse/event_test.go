package sse

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

var lineBreak = regexp.MustCompile("\r\n|\r|\n")

// dispatch reads a stream as the HTML standard tells browsers to.
func dispatch(stream string) (events []Event) {
	var e Event
	lines := lineBreak.Split(stream, -1)
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if e.Data != "" {
				events = append(events, Event{Name: e.Name, ID: e.ID, Data: e.Data[:len(e.Data)-1]})
			}
			e.Name, e.Data = "", ""
		case field == "event":
			e.Name = value
		case field == "data":
			e.Data += value + "\n"
		case field == "id" && !strings.Contains(value, "\x00"):
			e.ID = value
		}
	}
	return events
}

func checkArrival(t *testing.T, name, id, data string) {
	e := Event{Name: name, ID: id, Data: data}
	if e.check() != nil {
		return
	}
	got := dispatch(string(e.appendTo(nil)))
	if e.Data = lineBreak.ReplaceAllString(data, "\n"); len(got) != 1 || got[0] != e {
		t.Fatalf("%#v arrives as %#v", e, got)
	}
}

func TestAnyEventArrivesAsItselfOrIsRefused(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "é", " ", ":", "\r", "\n", "\x00", "data: ", "event:x", "id"}
	text := func(most int) (s string) {
		for range rng.IntN(most) {
			s += pieces[rng.IntN(len(pieces))]
		}
		return s
	}
	for range 5000 {
		checkArrival(t, text(3), text(3), text(8))
	}
}

func FuzzEvent(f *testing.F) {
	f.Add("name", "7", " a\r\n\r\nevent: b\r")
	f.Fuzz(checkArrival)
}

func TestRetryIsRoundedUpAndAloneIsNoMessage(t *testing.T) {
	for want, e := range map[string]Event{
		"retry: 1\n\n":             {Retry: time.Microsecond},
		"retry: 2000\ndata: x\n\n": {Retry: 2 * time.Second, Data: "x"},
		"data: \n\n":               {},
	} {
		if got := string(e.appendTo(nil)); got != want {
			t.Errorf("%+v is %q, want %q", e, got, want)
		}
	}
}
