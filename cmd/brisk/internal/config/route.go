package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/cmd/brisk/internal/htpasswd"
	"github.com/brisk/brisk/cmd/brisk/internal/input"
	"github.com/brisk/brisk/cmd/brisk/internal/parse"
	"github.com/brisk/brisk/internal/bytesconv"
	"github.com/brisk/brisk/internal/folder"
	"github.com/brisk/brisk/internal/urlpath"
)

// readRoute also reports whether the route's path could be read.
func readRoute(t table) (r Route, hasPath bool) {
	if r.Prefix, hasPath = parsed(t.get("path"), parsePrefix); !t.get("path").given() {
		t.fail(`the route needs a path: add path = "/" for every request`)
	}
	r.StripPrefix, r.Compress = t.get("strip_prefix").flag(), t.get("compress").flag()
	if r.StripPrefix && hasPath && r.Prefix == "" {
		t.get("strip_prefix").refuse(`where the path is "/"`)
	}
	r.Headers = readHeaders(t.get("headers"), false, t.get("cache").given())
	readGuards(t, &r)

	switch kindOf(t) {
	case "proxy":
		readProxy(t, &r)
	case "files":
		r.Files = readFiles(t, &r)
	case "redirect":
		r.Redirect = readRedirect(t, &r)
	}
	return r, hasPath
}

// kindOf reports a route that has no kind or several, and the keys of other kinds.
func kindOf(t table) (kind string) {
	kinds := []string{"proxy", "files", "redirect"}
	for _, name := range kinds {
		if v := t.get(name); v.given() && kind != "" {
			v.fail("the route has both %s and %s: start another route with [[site.route]]", kind, name)
		} else if v.given() {
			kind = name
		}
	}
	if kind == "" {
		t.fail(`the route does nothing: add proxy = "127.0.0.1:3000", files = "FOLDER" or redirect = "URL"`)
		return ""
	}
	for _, other := range kinds {
		for _, key := range keysOfKind[other] {
			if !t.get(other).given() {
				t.get(key).refuse("with " + kind + ": it is for a route that has " + other)
			}
		}
	}
	return kind
}

func parsePrefix(text string) (string, error) {
	prefix := strings.TrimSuffix(string(bytesconv.AppendUnquoted(nil, []byte(text))), "/")
	switch {
	case strings.ContainsAny(text, "*{}^$") || strings.Contains(text, "/:"):
		return "", errors.New(`a path takes no pattern: "/api/" is that path and all beneath it`)
	case text[0] != '/':
		return "", errors.New("start it with a slash")
	case strings.ContainsAny(text, "?#"):
		return "", errors.New("a route goes by the path alone: leave out the query")
	case prefix != "" && (prefix == "/" || path.Clean(prefix) != prefix), strings.ContainsAny(prefix, `;\`), strings.ContainsFunc(prefix, bytesconv.IsControl[rune]):
		return "", errors.New("write it with single slashes, and no dot segment, semicolon, backslash or control character")
	}
	return strings.ToValidUTF8(prefix, "\ufffd"), nil
}

func readGuards(t table, r *Route) {
	r.Allow = parsedList(t.get("allow"), parse.Network)
	r.MaxBody, _ = parsed(t.get("max_body"), parseMaxBody)
	limit, _ := parsed(t.get("rate_limit"), parseRate)
	r.RateLimit, r.RateWindow = limit.count, limit.window

	passwords := t.get("passwords")
	file := passwords.path()
	if file == "" {
		return
	}
	t.secrets = append(t.secrets, file)
	text, err := input.ReadText("the password file", file, maxFileSize)
	if err != nil && strings.ContainsAny(filepath.Base(file), ":$") { // it is a password, so the message leaves it out
		passwords.fail("passwords takes the name of a file: make one with htpasswd -cB FILE USER")
		return
	} else if err != nil {
		passwords.fail("%v; make one with htpasswd -cB FILE USER", err)
		return
	}
	r.Passwords = htpasswd.Parse(string(text), func(line int, fault string) { passwords.fail("%s:%d: %s", file, line, fault) })
}

func parseMaxBody(text string) (int, error) {
	if strings.EqualFold(text, "off") || text[0] == '0' && strings.Trim(strings.ToUpper(text), "0. KMGIB") == "" {
		return 0, errors.New("for no limit, leave the key out")
	}
	return parse.Size(text)
}

type rate struct {
	count  int
	window time.Duration
}

var rateForm = regexp.MustCompile(`^(\d{1,9}) *r? */ *([\d.]*) *(ms|s|sec|second|m|min|minute|h|hour)$`)

func parseRate(text string) (r rate, err error) {
	if parts := rateForm.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		unit := parts[3]
		if unit != "ms" {
			unit = unit[:1]
		}
		r.count, _ = strconv.Atoi(parts[1])
		r.window, _ = time.ParseDuration(cmp.Or(parts[2], "1") + unit)
	}
	if r.count < 1 || r.window < time.Millisecond {
		return r, errors.New(`give the requests that a client may make in a time, such as "10/s" or "500/5m"`)
	}
	return r, nil
}

func readFiles(t table, r *Route) *Files {
	v := t.get("files")
	files := &Files{Dir: v.path(), SPA: t.get("spa").flag(), List: t.get("list").flag()}
	if files.SPA && files.List {
		t.get("list").refuse("with spa, which answers a folder that has no index.html with the app")
	}
	if files.Dir == "" {
		return files
	}
	opened, err := folder.New(folder.Config{Dir: files.Dir, SPA: files.SPA})
	info, statErr := os.Stat(files.Dir)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		v.fail("there is no folder %s: %s", files.Dir, folderCure(files.Dir))
	case statErr == nil && !info.IsDir():
		v.fail("%s is a file: name the folder that it is in", files.Dir)
	case errors.Is(err, folder.ErrNoApp):
		t.get("spa").fail("%v: build the app first", err)
	case err != nil:
		v.fail("cannot read the folder %s: %v", files.Dir, input.WithoutPath(err))
	default:
		opened.Close()
		if beneath := filepath.Join(files.Dir, r.Prefix); !r.StripPrefix && !files.SPA && !exists(beneath) && !exists(beneath+".html") {
			v.fail("%s/a would be the file %s, whose folder is missing: make that, or add strip_prefix = true to serve %s",
				r.Prefix, filepath.Join(beneath, "a"), filepath.Join(files.Dir, "a"))
		}
	}
	return files
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func folderCure(missing string) string {
	entries, _ := os.ReadDir(filepath.Dir(missing))
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	if meant := closest(filepath.Base(missing), names); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "make it, or correct the path, which starts at this file's folder"
}

var redirectForm = regexp.MustCompile(`^(?:(?i:https?)://(?:\{host\}|[!-#%-.0-z|~])(?:\{host\}|[!-#%-z|~])*|/(?:\{host\}|[!-#%-z|~])*)?(?:\{uri\})?$`)

func readRedirect(t table, r *Route) *Redirect {
	status := t.get("status")
	redirect := &Redirect{Status: cmp.Or(status.number(301, 308), brisk.StatusPermanentRedirect)}
	if !brisk.StatusCodeIsRedirect(redirect.Status) {
		status.fail("status %d is no redirect: use 301, 302, 303, 307 or 308", redirect.Status)
	}
	redirect.Target, _ = parsed(t.get("redirect"), func(text string) (string, error) {
		if !redirectForm.MatchString(text) || strings.HasSuffix(text, "//{uri}") {
			return "", errors.New(`give a URL or a path in ASCII, which may hold {host} and end in {uri}, as in "https://www.{host}{uri}"`)
		}
		return text, nil
	})
	t.get("compress").refuse("with redirect, whose answer has no body")
	if r.StripPrefix && redirect.Target != "" && !strings.HasSuffix(redirect.Target, "{uri}") {
		t.get("strip_prefix").refuse("unless redirect ends in {uri}")
	}
	return redirect
}

// redirectsToItself reports whether a request for r's own path is sent to a path for which r is the site's best route too.
func redirectsToItself(r *Route, site *Site) bool {
	if r.Redirect == nil || r.Redirect.Target == "" {
		return false
	}
	target, keepsURI := strings.CutSuffix(r.Redirect.Target, "{uri}")
	if keepsURI && !r.StripPrefix {
		target = strings.TrimSuffix(target, "/") + r.Prefix
	}
	target, _, _ = strings.Cut(target, "?")
	takes := func(route *Route) bool {
		_, ok := urlpath.CutPrefix([]byte(target), route.Prefix)
		return ok && !strings.HasPrefix(target, "//")
	}
	return takes(r) && !slices.ContainsFunc(site.Routes, func(other Route) bool { return len(other.Prefix) > len(r.Prefix) && takes(&other) })
}
