package mem

import "testing"

func TestReleasedBytesAreOverwrittenOnlyInADebugBuild(t *testing.T) {
	const text = "0123456789012345678"
	want := text
	if Debug {
		want = "<released by brisk>"
	}
	var a Arena
	fromArena, fromPool := Copy(&a, text), append(Get(1), text...)
	a.Reset()
	Put(fromPool)
	if Debug { // released memory is not handed out again
		Copy(&a, text)
		copy(Get(1)[:len(text)], text)
	}
	if string(fromArena) != want || string(fromPool) != want {
		t.Errorf("arena bytes are %q and pool bytes %q, want %q", fromArena, fromPool, want)
	}
}
