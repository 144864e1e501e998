package http2

import (
	"slices"
	"strings"

	"github.com/brisk/brisk/internal/wire/fields"
)

const (
	// tableSize is the capacity of both dynamic tables: the initial one, which we never raise (6.5.2).
	tableSize = 4096
	// fieldOverhead is what a field counts for besides its name and value (RFC 7541, 4.1).
	fieldOverhead = 32
	// lineOverhead is the ": " and the CRLF of a line.
	lineOverhead = 4
)

// An entry is a field in a table. Its text is the line "name: value\r\n", so that using it is one copy.
type entry struct {
	start    uint32 // in the text of its table
	size     uint16
	nameSize uint16
	class
}

// A class is what is known of a field from its own bytes. An entry keeps it, so a repeated field is checked once.
type class struct {
	role     role
	kind     fields.Kind
	badValue bool
}

// A table holds the fields that were sent before (RFC 7541, 2.3.2).
type table struct {
	text     []byte
	entries  []entry // the newest last
	evicted  int     // how many of entries are gone
	added    uint64  // the serial number of the newest entry
	size     int
	capacity int
}

func (t *table) len() int { return len(t.entries) - t.evicted }

// at returns the entry that has age newer ones.
func (t *table) at(age int) *entry { return &t.entries[len(t.entries)-1-age] }

func (t *table) line(e *entry) []byte { return t.text[e.start : e.start+uint32(e.size)] }

func (t *table) resize(capacity int) {
	t.capacity = capacity
	t.evictTo(capacity)
}

func (t *table) evictTo(size int) {
	for ; t.size > size; t.evicted++ {
		t.size -= int(t.entries[t.evicted].size) - lineOverhead + fieldOverhead
	}
}

// add inserts a field, of which it keeps a copy. One that cannot fit empties the table (RFC 7541, 4.4).
func (t *table) add(name, value string, v class) {
	size := len(name) + len(value) + fieldOverhead
	t.evictTo(max(0, t.capacity-size))
	if size > t.capacity {
		return
	}
	lineSize := len(name) + len(value) + lineOverhead
	if len(t.text)+lineSize > cap(t.text) && t.evicted > t.len()/2 || len(t.text) > tableSize*2 {
		t.compact()
	}
	t.entries = append(t.entries, entry{uint32(len(t.text)), uint16(lineSize), uint16(len(name)), v})
	t.text = append(append(append(append(t.text, name...), ": "...), value...), "\r\n"...)
	t.size += size
	t.added++
}

func (t *table) compact() {
	t.entries, t.evicted = slices.Delete(t.entries, 0, t.evicted), 0
	gone := uint32(len(t.text))
	if len(t.entries) > 0 {
		gone = t.entries[0].start
	}
	t.text = t.text[:copy(t.text, t.text[gone:])]
	for i := range t.entries {
		t.entries[i].start -= gone
	}
}

// staticFields is the table that every connection starts with, from index 1 (RFC 7541, appendix A).
var staticFields = [...]string{
	":authority", ":method GET", ":method POST", ":path /", ":path /index.html", ":scheme http", ":scheme https",
	":status 200", ":status 204", ":status 206", ":status 304", ":status 400", ":status 404", ":status 500",
	"accept-charset", "accept-encoding gzip, deflate", "accept-language", "accept-ranges", "accept",
	"access-control-allow-origin", "age", "allow", "authorization", "cache-control", "content-disposition",
	"content-encoding", "content-language", "content-length", "content-location", "content-range", "content-type",
	"cookie", "date", "etag", "expect", "expires", "from", "host", "if-match", "if-modified-since", "if-none-match",
	"if-range", "if-unmodified-since", "last-modified", "link", "location", "max-forwards", "proxy-authenticate",
	"proxy-authorization", "range", "referer", "refresh", "retry-after", "server", "set-cookie",
	"strict-transport-security", "transfer-encoding", "user-agent", "vary", "via", "www-authenticate",
}

// The indexes of staticFields that the encoder uses by number.
const (
	indexPath          = 4
	indexStatus        = 8
	indexContentLength = 28
	firstDynamicIndex  = len(staticFields) + 1
)

// staticTable holds index i at entries[i-1]. staticNames gives the first index with a name.
var staticTable, staticNames = func() (table, map[string]int) {
	t, names := table{capacity: tableSize}, map[string]int{}
	for i, field := range staticFields {
		name, value, _ := strings.Cut(field, " ")
		v := classifyName(name)
		v.badValue = !validValue(v.role, []byte(value))
		t.add(name, value, v)
		if names[name] == 0 {
			names[name] = i + 1
		}
	}
	return t, names
}()
