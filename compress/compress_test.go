package compress

import (
	"bytes"
	"io"
	"testing"

	"github.com/brisk/brisk/internal/codec"
)

var text = bytes.Repeat([]byte("all work and no play, "), 500)

var families = []struct {
	coding      codec.Coding
	append      func(dst, src []byte) []byte
	appendLevel func(dst, src []byte, level int) []byte
	write       func(io.Writer, []byte) (int, error)
	writeLevel  func(io.Writer, []byte, int) (int, error)

	undo      func(dst, src []byte) ([]byte, error)
	undoLimit func(dst, src []byte, limit int) ([]byte, error)
	undoWrite func(io.Writer, []byte) (int, error)
}{
	{codec.Gzip, AppendGzipBytes, AppendGzipBytesLevel, WriteGzip, WriteGzipLevel,
		AppendGunzipBytes, AppendGunzipBytesWithLimit, WriteGunzip},
	{codec.Deflate, AppendDeflateBytes, AppendDeflateBytesLevel, WriteDeflate, WriteDeflateLevel,
		AppendInflateBytes, AppendInflateBytesWithLimit, WriteInflate},
	{codec.Brotli, AppendBrotliBytes, AppendBrotliBytesLevel, WriteBrotli, WriteBrotliLevel,
		AppendUnbrotliBytes, AppendUnbrotliBytesWithLimit, WriteUnbrotli},
	{codec.Zstd, AppendZstdBytes, AppendZstdBytesLevel, nil, WriteZstdLevel,
		AppendUnzstdBytes, AppendUnzstdBytesWithLimit, WriteUnzstd},
}

func TestEachEncoderUsesItsCoding(t *testing.T) {
	for _, f := range families {
		var written, writtenLevel bytes.Buffer
		if n, err := f.writeLevel(&writtenLevel, text, 1); n != len(text) || err != nil {
			t.Errorf("%v: wrote %d, %v", f.coding, n, err)
		}
		outputs := [][]byte{f.append(nil, text), f.appendLevel(nil, text, 1), writtenLevel.Bytes()}
		if f.write != nil {
			_, _ = f.write(&written, text)
			outputs = append(outputs, written.Bytes())
		}
		for i, packed := range outputs {
			if got, err := f.coding.AppendDecoded(nil, packed, 0); err != nil || !bytes.Equal(got, text) || len(packed) > 1000 {
				t.Errorf("%v, encoder %d: %d bytes, %v", f.coding, i, len(packed), err)
			}
		}
	}
	if len(AppendGzipBytesLevel(nil, text, CompressNoCompression)) <= len(text) {
		t.Error("the level had no effect")
	}
}

func TestEachDecoderUsesItsCodingAndLimit(t *testing.T) {
	for _, f := range families {
		packed := f.coding.Append(nil, text, 1)
		if got, err := f.undo(nil, packed); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%v: %v", f.coding, err)
		}
		var written bytes.Buffer
		if n, err := f.undoWrite(&written, packed); n != len(text) || err != nil || !bytes.Equal(written.Bytes(), text) {
			t.Errorf("%v: wrote %d, %v", f.coding, n, err)
		}
		if _, err := f.undoLimit(nil, packed, len(text)-1); err != ErrBodyTooLarge {
			t.Errorf("%v, over the limit: %v", f.coding, err)
		}
		if _, err := f.undo(nil, text); err == nil {
			t.Errorf("%v accepted plain text", f.coding)
		}
	}
}

func TestABombStopsAtTheDefaultLimit(t *testing.T) {
	const frameSize = 1 << 20
	bomb := bytes.Repeat(AppendZstdBytes(nil, make([]byte, frameSize)), DefaultMaxDecompressedSize/frameSize+1)
	if n, err := WriteUnzstd(io.Discard, bomb); n != DefaultMaxDecompressedSize || err != ErrBodyTooLarge {
		t.Errorf("wrote %d, %v", n, err)
	}
}

func TestAWriterThatFailsIsReported(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for _, f := range families {
		_, encodeErr := f.writeLevel(w, text, 1)
		_, decodeErr := f.undoWrite(w, f.append(nil, text))
		if encodeErr != io.ErrClosedPipe || decodeErr != io.ErrClosedPipe {
			t.Errorf("%v: %v, %v", f.coding, encodeErr, decodeErr)
		}
	}
}
