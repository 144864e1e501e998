package mem

import "testing"

func TestGetGivesAnEmptyBufferOfItsClass(t *testing.T) {
	for n, want := range map[int]int{-1: 256, 0: 256, 256: 256, 257: 512, 4 << 20: 4 << 20, 4<<20 + 1: 4<<20 + 1} {
		b := Get(n)
		if len(b) != 0 || cap(b) != want {
			t.Errorf("Get(%d) has length %d and capacity %d, want 0 and %d", n, len(b), cap(b), want)
		}
		Put(b)
	}
}

func TestAForeignBufferIsNeverOverstated(t *testing.T) {
	Put(nil)
	for _, size := range []int{255, 300, 511} {
		foreign := make([]byte, size)
		Put(foreign)
		if b := Get(size + 1); &b[:1][0] == &foreign[0] {
			t.Errorf("a buffer of %d bytes came back with capacity %d", size, cap(b))
		}
	}
}

func TestGrowKeepsTheContents(t *testing.T) {
	b := append(Grow(nil, 3), "abc"...)
	if same := Grow(b, 10); &same[0] != &b[0] {
		t.Error("it moved a buffer that had room")
	}
	if b = Grow(b, 1000); string(b) != "abc" || cap(b) < 1003 {
		t.Errorf("got %q with capacity %d", b, cap(b))
	}
}
