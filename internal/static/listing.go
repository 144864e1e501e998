package static

import (
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"path"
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
	entries, err := fs.ReadDir(dir.tree, dir.name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIndex, err)
	}
	base := path.Clean("/" + urlPath)
	here, up := withSlash(base), withSlash(path.Dir(base))
	page := fmt.Appendf(make([]byte, 0, len(listingTop)+len(entries)*typicalRow), listingTop, html.EscapeString(here))
	if h.config.RelativeLinks {
		here, up = "./", "../"
	}
	if base != "/" {
		page = append(appendLink(page, escapeLink(up), "", "dir", ".."), "<td></td><td></td></tr>\n"...)
	}
	here = escapeLink(here)
	for _, entry := range entries {
		if name := entry.Name(); (entry.IsDir() || !h.isCopy(name)) && !strings.HasPrefix(name, unfinishedPrefix) {
			page = appendRow(page, here, name, follow(dir, entry))
		}
	}
	return &file{
		content:     bytesContent(append(page, "</table>\n</body>\n</html>\n"...)),
		contentType: "text/html; charset=utf-8",
		modTime:     time.Now(),
		isIndex:     true,
		listedAs:    urlPath,
	}, nil
}

// follow describes what a request for entry would find, or returns nil. Only a link needs a lookup by its whole path.
func follow(dir stamp, entry fs.DirEntry) fs.FileInfo {
	info, err := entry.Info()
	if err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		info, err = fs.Stat(dir.tree, path.Join(dir.name, entry.Name()))
	}
	if err != nil {
		return nil
	}
	return info
}

// appendRow lists name, in the directory whose escaped link is here. Without info it is listed bare.
func appendRow(page []byte, here, name string, info fs.FileInfo) []byte {
	link, class := escapeLink(name), "file"
	if info != nil && info.IsDir() {
		link, class = link+"/", "dir"
	}
	page = append(appendLink(page, here, link, class, name), "<td>"...)
	if info != nil && !info.IsDir() {
		page = strconv.AppendInt(page, info.Size(), 10)
	}
	page = append(page, "</td><td>"...)
	if info != nil && !info.ModTime().IsZero() {
		page = info.ModTime().UTC().AppendFormat(page, time.DateTime)
	}
	return append(page, "</td></tr>\n"...)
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
