//go:build !race && !briskdebug

package hook_test

import (
	"testing"
	"time"

	"github.com/brisk/brisk/hook"
)

func TestValueDoesNotAllocate(t *testing.T) {
	var owner, exported time.Time
	hook.Register(&owner, &exported)
	exported = time.Unix(1, 0)
	if n := testing.AllocsPerRun(100, func() { hook.Value(&owner) }); n != 0 {
		t.Errorf("Value allocates %v times", n)
	}
}
