package static

import (
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"path"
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

// loadListing makes a page of links to what dir holds, for a peer that knows it as urlPath.
func (h *Handler) loadListing(dir stamp, urlPath string) (*file, error) {
	entries, err := fs.ReadDir(dir.tree, dir.name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoIndex, err)
	}
	base := path.Clean("/" + urlPath)
	page := fmt.Appendf(nil, listingTop, html.EscapeString(withSlash(base)))
	here, up := withSlash(base), withSlash(path.Dir(base))
	if h.config.RelativeLinks {
		here, up = "./", "../"
	}
	if base != "/" {
		page = appendRow(page, up, "..", "", time.Time{})
	}
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && h.isCopy(name) || strings.HasPrefix(name, unfinishedPrefix) {
			continue
		}
		// Stat follows a link as a request would. One that leads nowhere is listed bare.
		target, size, modTime := here+name, "", time.Time{}
		if info, err := fs.Stat(dir.tree, path.Join(dir.name, name)); err == nil && info.IsDir() {
			target, modTime = withSlash(target), info.ModTime()
		} else if err == nil {
			size, modTime = fmt.Sprint(info.Size()), info.ModTime()
		}
		page = appendRow(page, target, name, size, modTime)
	}
	return &file{
		content:     bytesContent(append(page, "</table>\n</body>\n</html>\n"...)),
		contentType: "text/html; charset=utf-8",
		modTime:     time.Now(),
		isIndex:     true,
		listedAs:    urlPath,
	}, nil
}

func appendRow(page []byte, target, name, size string, modTime time.Time) []byte {
	class, modified := "file", ""
	if endsInSlash(target) {
		class = "dir"
	}
	if !modTime.IsZero() {
		modified = modTime.UTC().Format(time.DateTime)
	}
	href := (&url.URL{Path: target}).EscapedPath()
	return fmt.Appendf(page, "<tr><td><a href=\"%s\" class=\"%s\">%s</a></td><td>%s</td><td>%s</td></tr>\n",
		html.EscapeString(href), class, html.EscapeString(name), size, modified)
}

func withSlash(p string) string { return strings.TrimSuffix(p, "/") + "/" }
