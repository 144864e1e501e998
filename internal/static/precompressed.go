package static

import (
	"io/fs"

	"github.com/brisk/brisk/internal/codec"
)

// The copies that a site's build puts beside a file, most wanted first.
var (
	builtCodings  = []codec.Coding{codec.Brotli, codec.Zstd, codec.Gzip}
	builtSuffixes = [codec.Count]string{codec.Brotli: ".br", codec.Zstd: ".zst", codec.Gzip: ".gz"}
)

// findBuiltCopies records which of f's precompressed copies are there and up to date.
func (f *file) findBuiltCopies() {
	original := f.sources[0]
	for _, coding := range builtCodings {
		name := original.name + builtSuffixes[coding]
		info, err := fs.Stat(original.tree, name)
		if err != nil {
			info = nil
		} else if info.Mode().IsRegular() && !isOlder(info.ModTime(), f.modTime) {
			f.builtCopies, f.varies = append(f.builtCopies, coding), true
		}
		f.sources = append(f.sources, newStamp(original.tree, name, info))
	}
}

// choose trades plain, a held file with precompressed copies, for the form that suits the peer best.
// A copy that the peer accepts goes before q's coding, in which the file would have to be compressed.
func (h *Handler) choose(plain *file, q query, acceptEncoding []byte) (*file, error) {
	if coding := codec.Negotiate(acceptEncoding, plain.builtCopies...); coding != codec.Identity {
		q.coding = coding
	}
	if q.coding == codec.Identity {
		return plain, nil
	}
	plain.release()
	q.chosen = true
	return h.find(q)
}
