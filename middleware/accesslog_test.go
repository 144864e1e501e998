package middleware_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/brisk/brisk"
	"github.com/brisk/brisk/middleware"
)

// fullOutcome has text wherever a peer can put some.
func fullOutcome(text string) *brisk.Outcome {
	return &brisk.Outcome{
		Method: []byte("GET"), Target: []byte("/" + text + "?q=" + text), Protocol: []byte("HTTP/1.1"),
		Host: []byte(text), UserAgent: []byte(text), Referer: []byte("http://r/" + text + "?secret"), RequestID: []byte("id"),
		Pattern: "GET /", RemoteAddr: &net.TCPAddr{IP: net.ParseIP("192.0.2.1"), Port: 5}, Status: 200, BodyBytes: 7,
		Duration: 1500 * time.Microsecond, Backend: "http://b:1", BackendDuration: 20 * time.Microsecond, Cache: "miss",
	}
}

func lineOf(config middleware.AccessLogConfig, o *brisk.Outcome) string {
	var line strings.Builder
	config.Output = &line
	middleware.AccessLogFunc(config)(o)
	return line.String()
}

var logTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)|\d\d/\w{3}/\d{4}(:\d\d){3} [+-]\d{4}`)

func withoutTime(line string) string {
	return strings.Replace(line, logTime.FindString(line), "T", 1)
}

func TestTheLinesOfEachFormat(t *testing.T) {
	rejected := &brisk.Outcome{RemoteAddr: &net.UnixAddr{Name: "@"}, Rejected: true, Err: errors.New("bad")}
	absolute := fullOutcome("")
	absolute.Target, absolute.RemoteAddr = []byte("http://user:password@a.test/p?q"), &net.UDPAddr{IP: net.IPv6loopback}
	for _, c := range []struct {
		config  middleware.AccessLogConfig
		outcome *brisk.Outcome
		want    string
	}{
		{middleware.AccessLogConfig{Format: middleware.LogJSON}, fullOutcome("a"),
			`{"time":"T","level":"INFO","msg":"request","method":"GET","path":"/a","proto":"HTTP/1.1","status":200,"bytes":7,"duration":1500000,` +
				`"remote":"192.0.2.1:5","route":"GET /","request_id":"id","host":"a","backend":"http://b:1","backend_duration":20000,` +
				`"cache":"miss","referer":"http://r/a","user_agent":"a"}`},
		{middleware.AccessLogConfig{}, rejected,
			`time=T level=WARN msg=request method="" path="" proto="" status=0 bytes=0 duration=0s remote=@ rejected=true error=bad`},
		{middleware.AccessLogConfig{Format: middleware.LogCombined, Query: true}, fullOutcome("\"\\\né"),
			`192.0.2.1 - - [T] "GET /\x22\x5C\x0A\xC3\xA9?q=\x22\x5C\x0A\xC3\xA9 HTTP/1.1" 200 7 "http://r/\x22\x5C\x0A\xC3\xA9?secret" "\x22\x5C\x0A\xC3\xA9"`},
		{middleware.AccessLogConfig{Format: middleware.LogCombined}, absolute, `::1 - - [T] "GET /p HTTP/1.1" 200 7 "http://r/" "-"`},
		{middleware.AccessLogConfig{Format: middleware.LogCombined}, rejected, `- - - [T] "-" 000 0 "-" "-"`},
	} {
		equal(t, "line", withoutTime(lineOf(c.config, c.outcome)), c.want+"\n")
	}
}

var combinedLine = regexp.MustCompile(`^\S+ - - \[T\] "[ !#-~]+" \d{3} \d+ "[ !#-~]+" "[ !#-~]+"\n$`)

func FuzzAnOutputHasWhatSlogWouldWrite(f *testing.F) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"a", " ", "=", `"`, `\`, "\n", "\x00", "\x7f", "é", "\xff", "\u2028", "\u00a0", "\ufffd", "😀", "\U000e0001"}
	f.Add(strings.Repeat("€", 1000))
	for range 100 {
		f.Add(pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))])
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := fullOutcome(text)
		var asText, asJSON bytes.Buffer
		for _, handler := range []slog.Handler{slog.NewTextHandler(&asText, nil), slog.NewJSONHandler(&asJSON, nil)} {
			middleware.AccessLogFunc(middleware.AccessLogConfig{Logger: slog.New(handler), Query: true})(o)
		}
		if !strings.Contains(text, "\x7f") { // which only slog leaves as it is
			equal(t, "text", withoutTime(lineOf(middleware.AccessLogConfig{Query: true}, o)), withoutTime(asText.String()))
		}
		line := lineOf(middleware.AccessLogConfig{Format: middleware.LogJSON, Query: true}, o)
		var got, want map[string]any
		err := errors.Join(json.Unmarshal([]byte(withoutTime(line)), &got), json.Unmarshal([]byte(withoutTime(asJSON.String())), &want))
		if err != nil || !maps.Equal(got, want) || strings.Count(line, "\n") != 1 {
			t.Errorf("got %s, want %s: %v", line, &asJSON, err)
		}
		if line := lineOf(middleware.AccessLogConfig{Format: middleware.LogCombined, Query: true}, o); !combinedLine.MatchString(withoutTime(line)) {
			t.Errorf("got %s", line)
		}
	})
}

func TestALogFileFollowsItsNameAndReportsOnceWhenItCannot(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	synctest.Test(t, func(t *testing.T) {
		name, faults := filepath.Join(t.TempDir(), "log"), make(chan error, 10)
		file, err := middleware.OpenLogFile(name, func(err error) { faults <- err })
		equal(t, "error", err, nil)
		step := func(line string, change error, notice func()) {
			equal(t, "error", change, nil)
			notice()
			synctest.Wait()
			io.WriteString(file, line)
		}
		wait := func() { time.Sleep(3 * time.Second) }
		step("1", nil, wait)
		step("2", os.Rename(name, name+".1"), file.Reopen)
		step("3", errors.Join(os.Rename(name, name+".2"), os.Mkdir(name, 0o700)), wait)
		step("4", os.Remove(name), wait)
		equal(t, "error", file.Close(), nil)
		for suffix, want := range map[string]string{".1": "1", ".2": "23", "": "4"} {
			got, _ := os.ReadFile(name + suffix)
			equal(t, "log"+suffix, string(got), want)
		}
		equal(t, "faults", len(faults), 1)
	})
}

func BenchmarkAccessLog(b *testing.B) {
	outcome := fullOutcome("index.html")
	outcome.UserAgent = []byte("Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36")
	for name, config := range map[string]middleware.AccessLogConfig{
		"slog":     {Logger: slog.New(slog.NewJSONHandler(io.Discard, nil))},
		"text":     {Output: io.Discard},
		"json":     {Output: io.Discard, Format: middleware.LogJSON},
		"combined": {Output: io.Discard, Format: middleware.LogCombined},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for write := middleware.AccessLogFunc(config); b.Loop(); {
				write(outcome)
			}
		})
	}
}
