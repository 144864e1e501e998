package msgstate

import (
	"io"
	"os"
)

// A FileSection is a stream whose remaining bytes are a part of a file, so that the kernel can send them.
type FileSection interface {
	FileSection() (f *os.File, offset, length int64)
}

// SectionOf returns what is left of a stream that is a FileSection, a regular file or an
// io.LimitedReader of one. For any other the file is nil.
func SectionOf(stream io.Reader) (f *os.File, offset, length int64) {
	switch s := stream.(type) {
	case FileSection:
		return s.FileSection()
	case *io.LimitedReader:
		f, offset, length = SectionOf(s.R)
		return f, offset, max(0, min(length, s.N))
	case *os.File:
		// A size of zero may be that of a file whose content is made as it is read.
		if info, err := s.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			if offset, err := s.Seek(0, io.SeekCurrent); err == nil {
				return s, offset, max(0, info.Size()-offset)
			}
		}
	}
	return nil, 0, 0
}
