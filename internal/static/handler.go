// Package static finds, compresses and caches files, and answers requests with them.
// It imports message and the packages below it.
package static

import (
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/message"
)

// Config is what brisk.FS asks for, with its defaults filled in.
type Config struct {
	FS           fs.FS  // nil means the operating system's files
	Root         string // empty, without FS, means that a path is used as it is
	CompressRoot string // empty means beside the originals
	FollowLinks  bool   // links may lead out of the roots

	IndexNames []string
	Listings   bool
	Ranges     bool
	ETags      bool

	RelativeLinks bool   // in listings
	CleanURLs     bool   // a page may be named without pageSuffix
	Precompressed bool   // copies with builtSuffixes are used
	NotFoundPage  string // a path under the root, or empty

	Codings  []codec.Coding      // most wanted first
	Suffixes [codec.Count]string // of the compressed copies

	CacheFor time.Duration   // how long an unused file is kept; zero turns the cache off
	Stop     <-chan struct{} // closing it empties the cache
}

// What Serve returns when it has no file to send. Any other error means that the path can't be opened.
var (
	ErrNUL        = errors.New("the path holds a NUL")
	ErrDotDot     = errors.New("the path has a .. segment")
	ErrNeedsSlash = errors.New("the path names a directory and has no final slash")
	ErrNoIndex    = errors.New("the directory has no usable index")
	ErrUnreadable = errors.New("the file cannot be read")
)

// A Handler serves one tree of files. It is safe for concurrent use.
type Handler struct {
	config Config
	cache  *cache // nil if there is none
	copies string // the directory under CompressRoot that holds this root's copies

	names       *nameIndex   // nil if there is none
	noPageUntil atomic.Int64 // by the cache's clock, when to look for the NotFoundPage again
}

// New returns a handler. It touches no file until the first request.
func New(config Config) *Handler {
	h := &Handler{config: config}
	if config.CacheFor > 0 {
		h.cache = newCache(config.CacheFor, config.Stop)
		h.names = newNameIndex(&config)
	}
	if config.FS == nil && config.CompressRoot != "" && config.CompressRoot != config.Root {
		h.copies = copiesDirectory(config.Root)
	}
	return h
}

// A query says what is wanted. Its strings are views of a request's bytes: clone those that are kept.
type query struct {
	key
	urlPath string // the path as the peer knows it
	slash   bool   // a directory may be answered
}

// A key is the part of a query that picks an entry of the cache.
type key struct {
	path   string // under the root, without a final slash
	coding codec.Coding
	clean  bool // path may be a clean URL
	chosen bool // coding was chosen in view of the file's precompressed copies
}

// Serve answers req with the file at path, which the peer asked for as urlPath.
// If it returns an error it has left resp alone.
func (h *Handler) Serve(req *message.Request, resp *message.Response, path, urlPath []byte) error {
	asked := readConditions(req, &h.config)
	q := query{key: key{path: mem.String(path)}, urlPath: mem.String(urlPath)}
	q.slash = endsInSlash(q.path)
	if q.slash {
		q.path = q.path[:len(q.path)-1]
	}
	q.slash = q.slash || endsInSlash(q.urlPath)
	q.clean = h.config.CleanURLs && !q.slash
	if asked.byteRange != nil || asked.ifMatch != nil { // those are about the exact bytes of the plain file
		asked.acceptEncoding = nil
	}

	f, err := h.negotiate(q, asked.acceptEncoding)
	if err != nil {
		return err
	}
	defer f.release()
	if f.isIndex && !q.slash {
		return ErrNeedsSlash
	}
	return h.respond(resp, f, &asked)
}

// negotiate returns the wanted file in the best coding for the peer. The caller must release it.
func (h *Handler) negotiate(q query, acceptEncoding []byte) (*file, error) {
	q.coding = codec.Negotiate(acceptEncoding, h.config.Codings...)
	f, err := h.find(q)
	if err != nil || len(f.builtCopies) == 0 {
		return f, err
	}
	return h.choose(f, q, acceptEncoding)
}

// find returns the wanted file, which the caller must release.
func (h *Handler) find(q query) (*file, error) {
	if h.cache == nil {
		return h.load(q, nil)
	}
	if f := h.cache.get(q); f != nil {
		return f, nil
	}
	if h.names.lacks(q.path, h.cache.now()) {
		return nil, &fs.PathError{Op: "open", Path: strings.Clone(q.path), Err: syscall.ENOENT}
	}
	f, err := h.cache.refresh(q, h.load)
	if errors.Is(err, fs.ErrNotExist) {
		h.names.noteMiss(q.path)
	}
	return f, err
}

func endsInSlash(path string) bool { return path != "" && path[len(path)-1] == '/' }
