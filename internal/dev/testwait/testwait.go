// Package testwait is for tests that wait for what sends no signal, such as another process.
// It imports only the standard library.
package testwait

import (
	"testing"
	"time"
)

// patience allows for a machine that is short of processors.
const patience = time.Minute

// Until polls done, and fails the test if it is still false after a minute. what completes "waited in vain until".
func Until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
