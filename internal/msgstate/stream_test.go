package msgstate

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/wire/fields"
)

func TestSectionOfFindsWhatIsLeftOfAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("0123456789"), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	io.CopyN(io.Discard, file, 3)
	for stream, want := range map[io.Reader]int64{file: 7, io.LimitReader(file, 2): 2, io.LimitReader(file, 99): 7} {
		if f, offset, length := SectionOf(stream); f != file || offset != 3 || length != want {
			t.Errorf("SectionOf(%T) = %v, %d, %d, want the file, 3, %d", stream, f, offset, length, want)
		}
	}
	if f, _, _ := SectionOf(io.LimitReader(strings.NewReader("x"), 1)); f != nil {
		t.Error("a string was taken for a file")
	}
}

func TestCompressedStreamCanBeInterrupted(t *testing.T) {
	for coding := codec.Gzip; coding < codec.Count; coding++ {
		synctest.Test(t, func(t *testing.T) {
			gone, resume, flushed := errors.New("gone"), make(chan struct{}), make(chan error)
			var head fields.ResponseHeader
			head.SetLength(fields.Chunked)
			body := Body{Stream: NewPipe(func(w *bufio.Writer) {
				w.WriteString("first")
				w.Flush()
				<-resume
				w.WriteString("second")
				flushed <- w.Flush()
			})}
			Compress(&head, &body, coding, coding.DefaultLevel())
			stream := body.Stream
			go func() {
				synctest.Wait()
				stream.(Interrupter).CloseWithError(gone)
			}()
			encoded, err := io.ReadAll(stream)
			close(resume)
			if writeErr := <-flushed; err != gone || writeErr == nil {
				t.Errorf("%v: the reader got %v and the writer %v", coding, err, writeErr)
			}
			if plain, err := coding.AppendDecoded(nil, encoded, 0); string(plain) != "first" || err == nil {
				t.Errorf("%v: decoded %q with error %v, want what was flushed and no proper end", coding, plain, err)
			}
			body.Clear()
		})
	}
}
