//go:build !linux

package load

import "time"

// An alarm sleeps as exactly as the system lets it.
type alarm struct{}

func newAlarm() alarm               { return alarm{} }
func (alarm) sleep(d time.Duration) { time.Sleep(d) }
func (alarm) close()                {}
