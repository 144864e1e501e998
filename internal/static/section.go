package static

import (
	"io"
	"io/fs"
	"os"
	"sync"
)

// A section streams a part of a file that is not in memory. It must be closed once, and not used after.
type section struct {
	file           *file
	own            fs.File // open at offset, if the file has no shared handle
	offset, length int64
}

// An osSection is a section that the kernel can send.
type osSection struct{ section }

var osSections = sync.Pool{New: func() any { return new(osSection) }}

func (f *file) section(offset, length int64) (io.ReadCloser, error) {
	s := section{file: f, offset: offset, length: length}
	if f.reopen != nil {
		var err error
		if s.own, err = f.reopen.openAt(offset); err != nil {
			return nil, err
		}
	}
	f.hold() // cannot fail: the caller holds f
	if _, ok := f.shared.(*os.File); ok {
		pooled := osSections.Get().(*osSection)
		pooled.section = s
		return pooled, nil
	}
	return new(s), nil
}

func (s *stamp) openAt(offset int64) (fs.File, error) {
	opened, err := s.tree.Open(s.name)
	if err != nil || offset == 0 {
		return opened, err
	}
	if seeker, ok := opened.(io.Seeker); ok {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, opened, offset)
	}
	if err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

func (s *section) Read(p []byte) (n int, err error) {
	if s.file == nil {
		return 0, fs.ErrClosed
	}
	if s.length == 0 {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.length)]
	if s.own != nil {
		n, err = s.own.Read(p)
	} else {
		n, err = s.file.shared.(io.ReaderAt).ReadAt(p, s.offset)
	}
	s.offset += int64(n)
	s.length -= int64(n)
	if err == io.EOF && s.length > 0 {
		err = errShrunk
	}
	return n, err
}

func (s *section) Close() error {
	if s.file == nil {
		return nil
	}
	if s.own != nil {
		s.own.Close()
	}
	s.file.release()
	*s = section{}
	return nil
}

// FileSection returns what is left to send. Other requests share the file, so its position must not be used.
func (s *osSection) FileSection() (f *os.File, offset, length int64) {
	return s.file.shared.(*os.File), s.offset, s.length
}

func (s *osSection) Close() error {
	if s.file != nil {
		s.section.Close()
		osSections.Put(s)
	}
	return nil
}
