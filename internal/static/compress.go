package static

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// maxCompressed is the largest file that a request is kept waiting for the compression of.
	maxCompressed = 8 << 20

	// A file is worth compressing if gzip takes its first bytes below this share of their size.
	sampleSize   = 4 << 10
	worthPercent = 80
)

// copiesDirectory keeps the copies of different roots apart. The name is fasthttp's, so its copies stay in use.
func copiesDirectory(root string) string {
	return fmt.Sprintf(".fasthttp-%x", sha256.Sum256([]byte(root)))
}

// isCopy reports whether name is that of a compressed copy.
func (h *Handler) isCopy(name string) bool {
	return slices.ContainsFunc(h.config.Codings, func(c codec.Coding) bool {
		return strings.HasSuffix(name, h.config.Suffixes[c])
	})
}

// encode turns f into the form that q asks for. A file with precompressed copies stays plain until one is chosen.
func (h *Handler) encode(f *file, q query, previous *file) error {
	switch {
	case !h.config.Precompressed || f.listedAs != "":
	case q.chosen:
		f.varies = true
		if _, found := f.useCopy(f.sources[0].tree, f.sources[0].name+builtSuffixes[q.coding], q.coding, previous); found {
			return nil
		}
	default:
		if f.findBuiltCopies(); len(f.builtCopies) > 0 {
			return nil
		}
	}
	if len(h.config.Codings) == 0 || q.coding != codec.Identity && !slices.Contains(h.config.Codings, q.coding) {
		return nil
	}
	return h.compress(f, q.coding, previous)
}

// compress turns f into its form in coding, if there is one or it is worth making.
func (h *Handler) compress(f *file, coding codec.Coding, previous *file) error {
	isListing := f.listedAs != ""
	if !isListing && h.isCopy(f.sources[0].name) {
		return nil
	}
	var place stamp
	if coding != codec.Identity && !isListing {
		var found bool
		tree, name := h.placeOfCopy(f, coding)
		if place, found = f.useCopy(tree, name, coding, previous); found {
			return nil
		}
	}

	sample, err := f.firstBytes(sampleSize)
	if err != nil {
		return err
	}
	worthwhile := compressesWell(sample)
	f.varies = f.varies || worthwhile
	if !worthwhile || coding == codec.Identity || f.size > maxCompressed {
		return nil
	}
	plain, err := f.firstBytes(f.size)
	if err != nil {
		return err
	}
	f.replace(bytesContent(slices.Clone(coding.Append(nil, plain, coding.DefaultLevel()))), coding)
	if d, ok := place.tree.(disk); ok && f.hasRealTime() { // without one, a stale copy could not be told from a good one
		storeCopy(f, d, place.name)
	}
	return nil
}

// placeOfCopy returns where the handler keeps its own compressed copy of f.
func (h *Handler) placeOfCopy(f *file, coding codec.Coding) (tree fs.FS, name string) {
	tree, name = f.sources[0].tree, f.sources[0].name+h.config.Suffixes[coding]
	if h.copies != "" {
		tree = newDisk(h.config.CompressRoot, h.config.FollowLinks)
		volume := filepath.VolumeName(name)
		name = path.Join(h.copies, strings.TrimSuffix(volume, ":"), name[len(volume):])
	}
	return tree, name
}

// useCopy switches f to the named compressed copy, if that is up to date. It returns what is at that name.
func (f *file) useCopy(tree fs.FS, name string, coding codec.Coding, previous *file) (place stamp, found bool) {
	stored, place, err := openFile(tree, name)
	f.sources = append(f.sources, place)
	if err != nil {
		return place, false
	}
	if previous.outlivedBy(f, place) || isOlder(stored.modTime, f.modTime) {
		stored.release()
		return place, false
	}
	f.replace(stored.content, coding)
	f.varies = true
	return place, true
}

// outlivedBy reports whether f was made with the copy at place, and next is from a later version of the
// original. The copy is then stale even if the original's time has not moved forward.
func (f *file) outlivedBy(next *file, place stamp) bool {
	if f == nil || f.coding == codec.Identity || f.listedAs != "" {
		return false
	}
	original, copied := f.sources[0], f.sources[len(f.sources)-1]
	if copied.info == nil || !copied.describes(place.info) {
		return false
	}
	return !original.sameVersion(next.sources[0].info) || f.wroteCopy && !original.settled
}

// isOlder allows for tools and file systems that drop the fraction of a second.
func isOlder(copied, original time.Time) bool {
	return copied.Before(original) && !copied.Equal(original.Truncate(time.Second))
}

// storeCopy saves f for later and for other processes. If it can't, f is served from memory all the same.
func storeCopy(f *file, d disk, name string) {
	if d.store(name, f.data, f.modTime) != nil {
		return
	}
	if stored, s, err := openFile(d, name); err == nil {
		f.replace(stored.content, f.coding)
		f.sources[len(f.sources)-1], f.wroteCopy = s, true
	}
}

func compressesWell(sample []byte) bool {
	packed := codec.Gzip.Append(mem.Get(2*sampleSize), sample, codec.Gzip.DefaultLevel())
	defer mem.Put(packed)
	return len(packed)*100 < len(sample)*worthPercent
}
