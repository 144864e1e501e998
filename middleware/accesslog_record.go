package middleware

import (
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/internal/mem"
)

const (
	// maxLogged is the most of a peer's text that one field holds.
	maxLogged = 2048
	// logMessage is the message of every record.
	logMessage = "request"
	// logAttrs is the format of a record for a slog.Logger, which gets attributes and no line.
	logAttrs LogFormat = -1

	hexDigits = "0123456789ABCDEF"
)

// A logRecord is one entry of an access log while it is put together. Its methods copy the text that they are given.
type logRecord struct {
	format  LogFormat
	line    []byte
	attrs   []slog.Attr
	scratch []byte // for an address
	clipped []byte

	// The time of the combined format changes once a second.
	second int64
	stamp  []byte
}

var logRecords = sync.Pool{New: func() any { return new(logRecord) }}

func (r *logRecord) release() {
	clear(r.attrs)
	r.line, r.attrs = r.line[:0], r.attrs[:0]
	logRecords.Put(r)
}

func (r *logRecord) add(text string) { r.line = append(r.line, text...) }

// begin adds the fields with which slog starts a line.
func (r *logRecord) begin(format LogFormat, now time.Time, level slog.Level) {
	if r.format = format; format == LogJSON {
		r.add(`{"time":"`)
		r.line = append(now.AppendFormat(r.line, time.RFC3339Nano), '"')
	} else {
		r.add("time=")
		r.line = now.AppendFormat(r.line, "2006-01-02T15:04:05.000Z07:00")
	}
	r.text(slog.LevelKey, level.String())
	r.text(slog.MessageKey, logMessage)
}

func (r *logRecord) end() {
	if r.format == LogJSON {
		r.add("}")
	}
	r.add("\n")
}

func (r *logRecord) key(name string) {
	if r.format == LogJSON {
		r.line = append(append(append(r.line, `,"`...), name...), `":`...)
	} else {
		r.line = append(append(append(r.line, ' '), name...), '=')
	}
}

func (r *logRecord) optional(name, value string) {
	if value != "" {
		r.text(name, value)
	}
}

func (r *logRecord) text(name, value string) {
	value = r.clip(value)
	if r.format == logAttrs {
		r.attrs = append(r.attrs, slog.String(name, strings.Clone(value)))
		return
	}
	if r.key(name); r.format == LogJSON {
		r.line = appendJSONString(r.line, value)
	} else {
		r.line = appendTextValue(r.line, value)
	}
}

func (r *logRecord) number(name string, n int64) {
	if r.format == logAttrs {
		r.attrs = append(r.attrs, slog.Int64(name, n))
		return
	}
	r.key(name)
	r.line = strconv.AppendInt(r.line, n, 10)
}

func (r *logRecord) duration(name string, d time.Duration) {
	switch r.format {
	case logAttrs:
		r.attrs = append(r.attrs, slog.Duration(name, d))
	case LogJSON:
		r.number(name, int64(d))
	default:
		r.key(name)
		r.add(d.String())
	}
}

func (r *logRecord) flag(name string) {
	if r.format == logAttrs {
		r.attrs = append(r.attrs, slog.Bool(name, true))
		return
	}
	r.key(name)
	r.add("true")
}

func (r *logRecord) address(name string, addr net.Addr) {
	if tcp, ok := addr.(*net.TCPAddr); ok && len(tcp.IP) > 0 {
		r.scratch = netip.AddrPortFrom(ipOf(addr), uint16(tcp.Port)).AppendTo(r.scratch[:0])
		r.text(name, mem.String(r.scratch))
	} else {
		r.text(name, addr.String())
	}
}

// ipOf returns the zero Addr for a peer that has no IP address.
func ipOf(addr net.Addr) netip.Addr {
	switch addr := addr.(type) {
	case *net.TCPAddr:
		return addr.AddrPort().Addr().Unmap()
	case *net.UDPAddr:
		return addr.AddrPort().Addr().Unmap()
	}
	return netip.Addr{}
}

// clip returns at most maxLogged bytes of text and a mark of the cut. The result is valid until the next call.
func (r *logRecord) clip(text string) string {
	if len(text) <= maxLogged {
		return text
	}
	r.clipped = append(append(r.clipped[:0], text[:maxLogged]...), "..."...)
	return mem.String(r.clipped)
}

// combined makes the whole line. It names no user, since the server does not know whether a name in a request was checked.
func (r *logRecord) combined(now time.Time, o *brisk.Outcome, withQuery bool) {
	if ip := ipOf(o.RemoteAddr); ip.IsValid() {
		r.line = ip.WithZone("").AppendTo(r.line)
	} else {
		r.add("-")
	}
	if now.Unix() != r.second {
		r.second, r.stamp = now.Unix(), now.AppendFormat(r.stamp[:0], ` - - [02/Jan/2006:15:04:05 -0700] "`)
	}
	r.line = append(r.line, r.stamp...)
	r.escaped(mem.String(o.Method))
	if path, query := splitTarget(mem.String(o.Target)); path != "" {
		r.add(" ")
		if r.escaped(path); withQuery && query != "" {
			r.add("?")
			r.escaped(query)
		}
		r.add(" ")
		r.escaped(mem.String(o.Protocol))
	}
	r.add(`" `)
	if o.Status == 0 {
		r.add("00") // readers expect three digits
	}
	r.line = append(strconv.AppendInt(r.line, int64(o.Status), 10), ' ')
	r.line = append(strconv.AppendInt(r.line, o.BodyBytes, 10), ` "`...)
	r.escaped(refererOf(o, withQuery))
	r.add(`" "`)
	r.escaped(mem.String(o.UserAgent))
	r.add("\"\n")
}

// escaped adds text with \xHH for quotes, backslashes and what is not printable ASCII, or a dash if it is empty.
func (r *logRecord) escaped(text string) {
	if text == "" {
		r.add("-")
	}
	for text = r.clip(text); ; text = text[1:] {
		n := plainPrefix(text)
		r.add(text[:n])
		if text = text[n:]; text == "" {
			return
		}
		r.line = append(r.line, '\\', 'x', hexDigits[text[0]>>4], hexDigits[text[0]&15])
	}
}

var plainBytes = func() (plain [256]bool) {
	for b := ' '; b <= '~'; b++ {
		plain[b] = b != '"' && b != '\\'
	}
	return plain
}()

// plainPrefix returns how many bytes at the start of text stand between quotes as they are, in every format.
func plainPrefix(text string) int {
	for i := range len(text) {
		if !plainBytes[text[i]] {
			return i
		}
	}
	return len(text)
}

// appendJSONString escapes what is not printable, and puts U+FFFD for what is not UTF-8. encoding/json would allocate.
func appendJSONString(dst []byte, text string) []byte {
	dst = append(dst, '"')
	for {
		n := plainPrefix(text)
		if dst, text = append(dst, text[:n]...), text[n:]; text == "" {
			return append(dst, '"')
		}
		c, size := utf8.DecodeRuneInString(text)
		switch text = text[size:]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', byte(c))
		case unicode.IsPrint(c) || c > 0xFFFF:
			dst = utf8.AppendRune(dst, c)
		default:
			dst = append(dst, '\\', 'u', hexDigits[c>>12], hexDigits[c>>8&15], hexDigits[c>>4&15], hexDigits[c&15])
		}
	}
}

// appendTextValue quotes text if slog's TextHandler would.
func appendTextValue(dst []byte, text string) []byte {
	if plainPrefix(text) == len(text) {
		if text == "" || strings.Contains(text, " ") || strings.Contains(text, "=") {
			return append(append(append(dst, '"'), text...), '"')
		}
		return append(dst, text...)
	}
	needsQuotes := func(c rune) bool {
		return c == ' ' || c == '=' || c == '"' || c == utf8.RuneError || !unicode.IsPrint(c)
	}
	if strings.ContainsFunc(text, needsQuotes) {
		return strconv.AppendQuote(dst, text)
	}
	return append(dst, text...)
}
