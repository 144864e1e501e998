package static

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/message"
)

const longAgoText = "Thu, 02 Jan 2020 03:04:05 GMT"

var (
	longAgo = time.Date(2020, 1, 2, 3, 4, 5, 600, time.UTC)
	prose   = strings.Repeat("words and words ", 100)
	large   = strings.Repeat("0123456789", maxInMemory/5)

	suffixes = [codec.Count]string{codec.Gzip: ".gz", codec.Brotli: ".br", codec.Zstd: ".zst"}
	codings  = []codec.Coding{codec.Brotli, codec.Zstd, codec.Gzip}
)

type files map[string]string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, dir, name, text string, modTime time.Time) {
	t.Helper()
	name = filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	must(t, os.WriteFile(name, []byte(text), 0o644))
	must(t, os.Chtimes(name, modTime, modTime))
}

func link(t testing.TB, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Skip("no symbolic links here:", err)
	}
}

func (f files) onDisk(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range f {
		write(t, dir, name, text, longAgo)
	}
	return dir
}

func (f files) inMemory() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text), ModTime: longAgo}
	}
	return tree
}

// readOnlyInOrder hides all but what fs.File promises, as a zip archive does.
type readOnlyInOrder struct{ fs.ReadDirFS }

func (r readOnlyInOrder) Open(name string) (fs.File, error) {
	f, err := r.ReadDirFS.Open(name)
	return struct{ fs.File }{f}, err
}

// eachTree runs test on every kind of place that files come from, with and without a cache.
func eachTree(t *testing.T, content files, config Config, test func(*testing.T, *Handler)) {
	for _, kind := range []string{"disk", "unconfined", "DirFS", "MapFS", "sequential"} {
		for _, config.CacheFor = range []time.Duration{0, time.Minute} {
			t.Run(fmt.Sprint(kind, "/", config.CacheFor), func(t *testing.T) {
				config := config
				switch kind {
				case "disk", "unconfined":
					config.Root, config.FollowLinks = content.onDisk(t), kind == "unconfined"
				case "DirFS":
					config.FS = os.DirFS(content.onDisk(t))
				case "MapFS":
					config.FS = content.inMemory()
				default:
					config.FS = readOnlyInOrder{content.inMemory()}
				}
				test(t, start(t, config))
			})
		}
	}
}

// start returns a handler whose files are closed when the test ends.
func start(t testing.TB, config Config) *Handler {
	stop := make(chan struct{})
	config.Stop, config.Suffixes = stop, suffixes
	h := New(config)
	t.Cleanup(func() {
		if close(stop); h.cache != nil {
			h.cache.sweep()
		}
	})
	return h
}

type answer struct {
	*message.Response
	body string // decoded
	err  error
}

func (a answer) field(name string) string { return string(a.Header.Peek(name)) }

func request(lines ...string) *message.Request {
	req := new(message.Request)
	for _, line := range lines {
		if name, value, ok := strings.Cut(line, ": "); ok {
			req.Header.Add(name, value)
		} else {
			req.Header.SetMethod(line)
		}
	}
	return req
}

// get asks for path. Each of lines is a header field or a method.
func get(t testing.TB, h *Handler, path string, lines ...string) answer {
	t.Helper()
	a := answer{Response: new(message.Response)}
	if a.err = h.Serve(request(lines...), a.Response, []byte(path), []byte(path)); a.err != nil {
		return a
	}
	var body []byte
	if stream := a.BodyStream(); stream != nil {
		var err error
		body, err = io.ReadAll(stream)
		must(t, errors.Join(err, a.CloseBodyStream()))
	} else {
		body = a.Body()
	}
	if coding, ok := codec.Parse(string(a.Header.ContentEncoding())); ok {
		var err error
		body, err = coding.AppendDecoded(nil, body, 0)
		must(t, err)
	}
	a.body = string(body)
	return a
}

func wantBody(t *testing.T, a answer, want string) {
	t.Helper()
	if a.err != nil || a.body != want {
		t.Errorf("got %.40q (%d bytes), %v; want %.40q (%d bytes)", a.body, len(a.body), a.err, want, len(want))
	}
}

func wantError(t *testing.T, a answer, want error) {
	t.Helper()
	if !errors.Is(a.err, want) {
		t.Errorf("got %.40q, %v; want the error %v", a.body, a.err, want)
	}
}

func wantFields(t *testing.T, a answer, status int, lines ...string) {
	t.Helper()
	if a.err != nil || a.StatusCode() != status {
		t.Errorf("got status %d, %v; want %d", a.StatusCode(), a.err, status)
	}
	for _, line := range lines {
		if name, want, _ := strings.Cut(line, ": "); a.field(name) != want {
			t.Errorf("%s is %q, want %q", name, a.field(name), want)
		}
	}
}
