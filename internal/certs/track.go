package certs

import (
	"slices"
	"sync"
	"time"
)

// A Flaw is what is wrong with a certificate that is being served. Prefork workers send it
// to their master, which may be another build, so its names and levels never change.
type Flaw struct {
	// Level is zero if nothing is wrong, and higher the more clients refuse the certificate.
	Level int
	Cause string
}

// tracked holds the sources that Follow has seen since Track. Its lock is taken before a source's.
var tracked struct {
	sync.Mutex
	on      bool
	sources []*source
}

// Track makes WorstFlaw cover the certificates from files that any Store follows from now on. They are never freed.
func Track() {
	tracked.Lock()
	defer tracked.Unlock()
	tracked.on = true
}

func track(src *source) {
	tracked.Lock()
	defer tracked.Unlock()
	if tracked.on && src.hasFiles() && !slices.Contains(tracked.sources, src) {
		tracked.sources = append(tracked.sources, src)
	}
}

// WorstFlaw returns the worst flaw that a tracked certificate has now.
func WorstFlaw() (worst Flaw) {
	tracked.Lock()
	defer tracked.Unlock()
	for _, src := range tracked.sources {
		src.mu.Lock()
		level, flaw := src.served.flaw(time.Now())
		src.mu.Unlock()
		if int(level) > worst.Level {
			worst = Flaw{int(level), src.withFile(flaw).Error()}
		}
	}
	return worst
}
