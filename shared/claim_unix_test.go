//go:build unix

package shared

import "testing"

func TestCellsClaimedByTheDeadAreTakenBack(t *testing.T) {
	c := newCache(t, CacheConfig{MaxEntries: bucketEntries})
	const nobody = 1 << 20
	for i := range c.headers[0].claims {
		c.headers[0].claims[i].Store(nobody)
	}
	if set(t, c, "key", "value", 0); !has(c, "key") {
		t.Error("the entry is missing")
	}
}
