package sse

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/bytesconv"
)

// An Event is one message to the peer. Its text should be UTF-8.
type Event struct {
	// Name chooses the browser's listener. Empty means "message". It may not hold a line break.
	Name string
	// ID, unless empty, comes back as Last-Event-ID when the peer reconnects. It may not hold a control character.
	ID string
	// Data may have many lines. The format has one kind of line break, so "\r\n" and "\r" arrive as "\n".
	Data string
	// Retry, if positive, is how long the peer waits before it reconnects, rounded up to a millisecond.
	// An event with nothing else reaches no listener.
	Retry time.Duration
}

func (e *Event) check() error {
	if strings.ContainsAny(e.Name, "\r\n") {
		return fmt.Errorf("brisk: the event name %.64q has a line break", e.Name)
	}
	// An id must also pass as the value of a header field.
	if strings.ContainsFunc(e.ID, bytesconv.IsControl[rune]) {
		return fmt.Errorf("brisk: the event id %.64q has a control character", e.ID)
	}
	return nil
}

// appendTo appends an event that has passed check.
func (e *Event) appendTo(dst []byte) []byte {
	if e.Retry > 0 {
		dst = strconv.AppendInt(append(dst, "retry: "...), (e.Retry-1).Milliseconds()+1, 10)
		dst = append(dst, '\n')
		if *e == (Event{Retry: e.Retry}) {
			return append(dst, '\n')
		}
	}
	if e.Name != "" {
		dst = appendLine(dst, "event: ", e.Name)
	}
	if e.ID != "" {
		dst = appendLine(dst, "id: ", e.ID)
	}
	for data := e.Data; ; {
		end := strings.IndexAny(data, "\r\n")
		if end < 0 {
			return append(appendLine(dst, "data: ", data), '\n')
		}
		dst = appendLine(dst, "data: ", data[:end])
		if strings.HasPrefix(data[end:], "\r\n") {
			end++
		}
		data = data[end+1:]
	}
}

func appendLine(dst []byte, field, value string) []byte {
	return append(append(append(dst, field...), value...), '\n')
}
