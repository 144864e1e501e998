package middleware

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// recordVersion must be raised with any change to the format, which docs/sessions.md describes.
	recordVersion = 1
	recordHeader  = 1 + 8 + 8
	maxRecord     = 64 << 10
)

var (
	errBadRecord   = errors.New("brisk: a stored session is damaged")
	errLargeRecord = errors.New("brisk: the session is larger than 64 KB")
)

// A record is a session as it is stored.
type record struct {
	started, written time.Time
	values           map[string]string
}

func (r record) encode() ([]byte, error) {
	data := []byte{recordVersion}
	data = binary.BigEndian.AppendUint64(data, uint64(r.started.UnixMilli()))
	data = binary.BigEndian.AppendUint64(data, uint64(r.written.UnixMilli()))
	for _, key := range slices.Sorted(maps.Keys(r.values)) {
		data = appendText(appendText(data, key), r.values[key])
	}
	if len(data) > maxRecord {
		return nil, errLargeRecord
	}
	return data, nil
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func decodeRecord(data []byte) (record, error) {
	if len(data) > 0 && data[0] != recordVersion {
		return record{}, fmt.Errorf("brisk: a stored session has version %d, and this program reads version %d", data[0], recordVersion)
	}
	if len(data) < recordHeader || len(data) > maxRecord {
		return record{}, errBadRecord
	}
	r := record{
		started: time.UnixMilli(int64(binary.BigEndian.Uint64(data[1:]))),
		written: time.UnixMilli(int64(binary.BigEndian.Uint64(data[9:]))),
		values:  map[string]string{},
	}
	for rest := data[recordHeader:]; len(rest) > 0; {
		var pair [2]string
		for i := range pair {
			size, n := binary.Uvarint(rest)
			if n <= 0 || size > uint64(len(rest)-n) {
				return record{}, errBadRecord
			}
			pair[i], rest = string(rest[n:][:size]), rest[n:][size:]
		}
		r.values[pair[0]] = pair[1]
	}
	return r, nil
}
