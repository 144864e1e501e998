package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A value is a table, a key's value or a list's item. One that the file lacks has no data.
// Its methods report what is wrong with it, and then return the zero value, as they do for one that is missing.
type value struct {
	*document
	name string
	at   place
	line int
	data any
}

func (v value) given() bool { return v.data != nil }

func (v value) fail(format string, args ...any) { v.report(v.line, format, args...) }

func (v value) child(name string, at place, data any) value {
	return value{v.document, name, at, cmp.Or(v.lines[at], v.line), data}
}

// refuse reports a value that is given where it has no effect.
func (v value) refuse(cure string) {
	if v.given() {
		v.fail("%s has no effect %s", v.name, cure)
	}
}

func (v value) text() string {
	text, ok := v.data.(string)
	text = strings.TrimSpace(text)
	switch {
	case !v.given():
	case !ok:
		v.fail(`%s takes one text in quotes, as in %[1]s = "..."`, v.name)
	case text == "":
		v.fail("%s is empty: give it a value, or leave it out", v.name)
	}
	return text
}

func (v value) flag() bool {
	on, ok := v.data.(bool)
	if v.given() && !ok {
		v.fail("%s takes true or false, with no quotes", v.name)
	}
	return on
}

func (v value) number(least, most int) int {
	n, ok := v.data.(int64)
	if v.given() && (!ok || n < int64(least) || n > int64(most)) {
		v.fail("%s takes a whole number from %d to %d, with no quotes", v.name, least, most)
		return 0
	}
	return int(n)
}

// path returns an absolute one. A relative one starts at the file's folder.
func (v value) path() string { return v.resolve(v.text()) }

func (d *document) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(d.dir, path)
}

// items takes a single value as a list of one.
func (v value) items() (items []value) {
	list, isList := v.data.([]any)
	if !isList && v.given() {
		return []value{v}
	}
	if isList && len(list) == 0 {
		v.fail("%s is empty: give it a value, or leave it out", v.name)
	}
	for i, data := range list {
		items = append(items, v.child(v.name, v.at.item(i), data))
	}
	return items
}

// parsed returns what parse makes of a text, or of a number such as a port.
func parsed[T any](v value, parse func(string) (T, error)) (result T, ok bool) {
	switch v.data.(type) {
	case int64, float64, bool:
		v.data = fmt.Sprint(v.data)
	}
	text := v.text()
	if text == "" {
		return result, false
	}
	got, err := parse(text)
	if err != nil {
		v.fail("%s %.80q: %v", v.name, text[strings.LastIndex(text, "@")+1:], err) // a URL may hold a password
		return result, false
	}
	return got, true
}

// set is parsed for a function that keeps its own result.
func (v value) set(take func(string) error) {
	parsed(v, func(text string) (struct{}, error) { return struct{}{}, take(text) })
}

var errJoined = errors.New(`give each item quotes of its own, as in ["a", "b"]`)

// parsedList is parsed for each item. It leaves out those that are wrong.
func parsedList[T any](v value, parse func(string) (T, error)) (results []T) {
	for _, item := range v.items() {
		result, ok := parsed(item, func(text string) (T, error) {
			result, err := parse(text)
			if err != nil && strings.ContainsAny(text, ",; ") {
				err = errJoined
			}
			return result, err
		})
		if ok {
			results = append(results, result)
		}
	}
	return results
}

// A table is a value with the keys of a section.
type table struct {
	value
	entries map[string]value
}

// table reports the keys that the section lacks. It takes a misspelt one for what was meant, so that one mistake gets one message.
func (v value) table(s *section) table {
	t := table{v, map[string]value{}}
	data, _ := v.data.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(data)) {
		entry := v.child(key, v.at.key(key), data[key])
		if !slices.Contains(s.keys, key) {
			text, meant := s.explain(key)
			if entry.fail("%s", text); meant == "" || data[meant] != nil {
				continue
			}
			entry.name = meant
		}
		t.entries[entry.name] = entry
	}
	return t
}

func (t table) get(key string) value {
	if entry, ok := t.entries[key]; ok {
		return entry
	}
	return value{document: t.document, name: key, line: t.line}
}

// tables returns those of an array, whose header is given for messages.
func (v value) tables(s *section, header string) (tables []table) {
	for _, item := range v.items() {
		if _, ok := item.data.(map[string]any); ok {
			tables = append(tables, item.table(s))
		} else {
			item.fail("%s takes no value: write %s on a line of its own, and its keys below", v.name, header)
		}
	}
	return tables
}
