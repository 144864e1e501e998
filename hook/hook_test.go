package hook_test

import (
	"fmt"
	"testing"

	"github.com/brisk/brisk/hook"
)

func Example() {
	owned := "default"
	exported := owned
	hook.Register(&owned, &exported)

	fmt.Println(hook.Value(&owned))
	exported = "assigned"
	fmt.Println(hook.Value(&owned))
	// Output:
	// default
	// assigned
}

func TestTheOutermostAssignedCopyWins(t *testing.T) {
	owner, root, compat := 0, 0, 0
	hook.Register(&owner, &root)
	hook.Register(&root, &compat)
	for _, step := range []struct {
		variable    *int
		value, want int
	}{
		{&owner, 1, 1},
		{&compat, 3, 3},
		{&root, 2, 3},
		{&compat, 0, 2},
		{&root, 0, 1},
	} {
		*step.variable = step.value
		if got := hook.Value(&owner); got != step.want {
			t.Fatalf("owner %d, root %d, compat %d: Value = %d, want %d", owner, root, compat, got, step.want)
		}
	}
}

func TestUncomparableValuesAreFollowed(t *testing.T) {
	owner := map[string]string{"gzip": ".gz"}
	exported := owner
	hook.Register(&owner, &exported)
	exported = map[string]string{"gzip": ".z"}
	if got := hook.Value(&owner)["gzip"]; got != ".z" {
		t.Errorf("a replaced map gives %q, want .z", got)
	}

	var boxed any = []int{1}
	boxedCopy := boxed
	hook.Register(&boxed, &boxedCopy)
	boxedCopy = []int{2}
	if got := hook.Value(&boxed).([]int)[0]; got != 2 {
		t.Errorf("a replaced interface gives %d, want 2", got)
	}
}
