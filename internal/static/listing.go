package static

import (
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const listingTop = `<!DOCTYPE html>
<html>
<head><meta charset="utf-8"><title>%[1]s</title></head>
<body>
<h1>%[1]s</h1>
<table>
<tr><th>Name</th><th>Bytes</th><th>Modified (UTC)</th></tr>
`

// typicalRow is about the size of the row for a name of 20 bytes.
const typicalRow = 140

// loadListing makes a page of links to what dir holds, for a peer that knows it as urlPath.
func (h *Handler) loadListing(dir stamp, urlPath string) (*file, error) {
	rows, err := h.readRows(dir)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIndex, err)
	}
	base := path.Clean("/" + urlPath)
	here, up := withSlash(base), withSlash(path.Dir(base))
	page := fmt.Appendf(make([]byte, 0, len(listingTop)+len(rows)*typicalRow), listingTop, html.EscapeString(here))
	if h.config.RelativeLinks {
		here, up = "./", "../"
	}
	if base != "/" {
		page = append(appendLink(page, escapeLink(up), "", "dir", ".."), "<td></td><td></td></tr>\n"...)
	}
	here = escapeLink(here)
	for _, r := range rows {
		page = appendRow(page, here, r)
	}
	return &file{
		content:     bytesContent(append(page, "</table>\n</body>\n</html>\n"...)),
		contentType: "text/html; charset=utf-8",
		modTime:     time.Now(),
		isIndex:     true,
		listedAs:    urlPath,
	}, nil
}

// A row is one entry of a listing. A link that leads nowhere has only its name.
type row struct {
	name    string
	size    int64 // negative if there is none
	modTime time.Time
	isDir   bool
}

// readRows returns what dir holds, sorted by name.
func (h *Handler) readRows(dir stamp) (rows []row, err error) {
	err = readBatches(dir, func(entries []fs.DirEntry) {
		for _, entry := range entries {
			if name := entry.Name(); (entry.IsDir() || !h.isCopy(name)) && !strings.HasPrefix(name, unfinishedPrefix) {
				rows = append(rows, newRow(dir, entry))
			}
		}
	})
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a.name, b.name) })
	return rows, err
}

// readBatches is fs.ReadDir in parts and unsorted. Entries are far larger than rows, and slow to keep and to sort:
// see the row listing of the benchmarks.
func readBatches(dir stamp, use func([]fs.DirEntry)) error {
	switch dir.tree.(type) {
	case disk, View:
	default: // it may know a better way, or support no other
		entries, err := fs.ReadDir(dir.tree, dir.name)
		use(entries)
		return err
	}
	f, err := dir.tree.Open(dir.name)
	if err != nil {
		return err
	}
	defer f.Close()
	for err == nil {
		var entries []fs.DirEntry
		entries, err = f.(fs.ReadDirFile).ReadDir(256)
		use(entries)
	}
	if err == io.EOF {
		return nil
	}
	return err
}

// newRow describes what a request for entry would find. Only a link needs a lookup by its whole path.
func newRow(dir stamp, entry fs.DirEntry) row {
	r := row{name: entry.Name(), size: -1}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		if info, err = fs.Stat(dir.tree, path.Join(dir.name, r.name)); err != nil {
			return r
		}
	}
	if r.modTime, r.isDir = info.ModTime(), info.IsDir(); !r.isDir {
		r.size = info.Size()
	}
	return r
}

// appendRow lists r, which is in the directory whose escaped link is here.
func appendRow(page []byte, here string, r row) []byte {
	link, class := escapeLink(r.name), "file"
	if r.isDir {
		link, class = link+"/", "dir"
	}
	page = append(appendLink(page, here, link, class, r.name), "<td>"...)
	if r.size >= 0 {
		page = strconv.AppendInt(page, r.size, 10)
	}
	page = append(page, "</td><td>"...)
	if !r.modTime.IsZero() {
		page = appendDateTime(page, r.modTime)
	}
	return append(page, "</td></tr>\n"...)
}

// appendDateTime appends t in UTC as time.DateTime, by way of the one layout that package time has a fast path for.
func appendDateTime(page []byte, t time.Time) []byte {
	page = t.UTC().AppendFormat(page, time.RFC3339)
	page[len(page)-len("T15:04:05Z")] = ' '
	return page[:len(page)-len("Z")]
}

// appendLink starts a row with a link to here+link, which are escaped already.
func appendLink(page []byte, here, link, class, text string) []byte {
	for _, part := range [...]string{`<tr><td><a href="`, here, link, `" class="`, class, `">`, html.EscapeString(text), "</a></td>"} {
		page = append(page, part...)
	}
	return page
}

func escapeLink(p string) string {
	return html.EscapeString((&url.URL{Path: p}).EscapedPath())
}

func withSlash(p string) string { return strings.TrimSuffix(p, "/") + "/" }
