package static

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/brisk/brisk/internal/codec"
)

const (
	// maxInMemory is the largest file that is copied into memory. Above it sendfile is the cheaper way.
	maxInMemory = 64 << 10

	// settleTime is the coarsest step of a file system's clock. A file that is younger may yet
	// change without a new time.
	settleTime = 2 * time.Second
)

var errShrunk = fmt.Errorf("brisk: the file shrank while it was read: %w", io.ErrUnexpectedEOF)

// A file is one representation of a path, ready to be sent. Once loaded it does not change.
type file struct {
	content
	coding codec.Coding

	modTime                         time.Time
	contentType, lastModified, etag string
	varies                          bool   // another Accept-Encoding may get other bytes
	isIndex                         bool   // it stands for a directory
	listedAs                        string // the URL path that a listing's links assume

	builtCopies []codec.Coding // the precompressed copies to choose from; if there are any, this is the plain file

	sources   []stamp // what it was made from: the original first, the place of a compressed copy last
	wroteCopy bool

	holders atomic.Int32 // beyond the first
}

// earliestRealTime is just after the times that reproducible builds give every file: 0 or 1 in Unix time,
// and the first day of 1980, where zip archives start, in any zone.
var earliestRealTime = time.Date(1980, time.January, 3, 0, 0, 0, 0, time.UTC)

// hasRealTime reports whether another version of f would have another time.
func (f *file) hasRealTime() bool { return f.modTime.After(earliestRealTime) }

// content is bytes in memory, or else a place to read them from.
type content struct {
	size   int64
	data   []byte
	shared fs.File // open, and an io.ReaderAt, so one serves every request
	reopen *stamp  // for a file that can be read only in order
}

func (c *content) inMemory() bool { return c.shared == nil && c.reopen == nil }

func bytesContent(data []byte) content { return content{size: int64(len(data)), data: data} }

// readContent takes over opened, the file that s describes.
func readContent(opened fs.File, s stamp) (content, error) {
	size := s.info.Size()
	if _, ok := opened.(io.ReaderAt); ok && size > maxInMemory {
		return content{size: size, shared: opened}, nil
	}
	defer opened.Close()
	if size > maxInMemory {
		return content{size: size, reopen: &s}, nil
	}
	data := make([]byte, max(size, 0))
	if _, err := io.ReadFull(opened, data); err != nil {
		return content{}, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return bytesContent(data), nil
}

// firstBytes returns the first n bytes, or all if there are fewer.
func (f *file) firstBytes(n int64) ([]byte, error) {
	n = min(n, f.size)
	if f.inMemory() {
		return f.data[:n], nil
	}
	r, err := f.section(0, n)
	if err == nil {
		defer r.Close()
		data := make([]byte, n)
		if _, err = io.ReadFull(r, data); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
}

// hold keeps f open until one more release. It fails if the last holder has gone.
func (f *file) hold() bool {
	for f.shared != nil {
		n := f.holders.Load()
		if n < 0 || f.holders.CompareAndSwap(n, n+1) {
			return n >= 0
		}
	}
	return true
}

func (f *file) release() {
	if f.shared != nil && f.holders.Add(-1) < 0 {
		f.shared.Close()
	}
}

// replace swaps the content of a file that is still being loaded.
func (f *file) replace(c content, coding codec.Coding) {
	if f.shared != nil {
		f.shared.Close()
	}
	f.content, f.coding = c, coding
}

// unchanged reports whether loading f again would give the same.
func (f *file) unchanged() bool {
	for _, s := range f.sources {
		if !s.settled || !s.current() {
			return false
		}
	}
	return f.listedAs == "" // a directory's time says nothing of the sizes in it
}

// A stamp records what a name held, or that it held nothing.
type stamp struct {
	tree    fs.FS
	name    string
	info    fs.FileInfo
	settled bool
}

func newStamp(tree fs.FS, name string, info fs.FileInfo) stamp {
	return stamp{tree, name, info, info == nil || time.Since(info.ModTime()).Abs() > settleTime}
}

func (s *stamp) isDir() bool { return s.info != nil && s.info.IsDir() }

func (s *stamp) current() bool {
	now, err := fs.Stat(s.tree, s.name)
	if s.info == nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return err == nil && s.describes(now)
}

func (s *stamp) describes(now fs.FileInfo) bool {
	hasIdentity := os.SameFile(s.info, s.info)
	return s.sameVersion(now) && s.info.Mode() == now.Mode() && changeTime(s.info) == changeTime(now) &&
		(!hasIdentity || os.SameFile(s.info, now))
}

func (s *stamp) sameVersion(now fs.FileInfo) bool {
	return s.info.Size() == now.Size() && s.info.ModTime().Equal(now.ModTime())
}
