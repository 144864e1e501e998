//go:build linux

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk/bench/workload"
)

func TestEveryTargetCanBeJudged(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range allRows() {
		if seen[r.name] || !slices.Contains(r.servers, brisk) {
			t.Errorf("%s: a row needs a name of its own, and brisk among its servers", r.name)
		}
		seen[r.name] = true
		for _, target := range r.targets {
			if target.rival != "" && target.rival != bestPeer && !slices.Contains(r.servers, target.rival) {
				t.Errorf("%s: the rival of %q is not run", r.name, target)
			}
		}
	}
}

func TestRowsAndServersAreChosenByPattern(t *testing.T) {
	rows, err := choose("tls*,keepalive,tls", "floor,fasthttp")
	var got []string
	for _, r := range rows {
		got = append(got, fmt.Sprint(r.name, r.servers))
	}
	if want := []string{"tls[fasthttp]", "tlslisten[fasthttp]", "keepalive[fasthttp floor]"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("chose %q (%v), want %q", got, err, want)
	}
	for _, bad := range [][2]string{{"keepaliv", "*"}, {"*", "apache"}, {"idle", "nginx"}} {
		if _, err := choose(bad[0], bad[1]); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestTargetsAreJudgedOnTheMedianOfRatiosWithinRounds(t *testing.T) {
	r := result{
		row: row{targets: []target{atLeast(perSecond, 2, fasthttp), atLeast(perSecond, 2.1, fasthttp), atMost(perSecond, 29, ""), atLeast(perSecond, 1, floor)}},
		samples: map[string][]sample{
			brisk:    {{perSecond: 20}, {perSecond: 30}, {perSecond: 200}},
			fasthttp: {{perSecond: 10}, {perSecond: 5}, {perSecond: 400}},
		},
	}
	var got []string
	for _, v := range r.verdicts() {
		got = append(got, v.measured+" "+v.outcome)
	}
	if want := []string{"2.00× (0.500 to 6.00) met", "2.00× (0.500 to 6.00) MISSED", "30.0 (20.0 to 200) MISSED"}; !slices.Equal(got, want) {
		t.Errorf("verdicts are %q, want %q", got, want)
	}
}

func TestAFaultyRunFails(t *testing.T) {
	for report, wantOK := range map[wrkReport]bool{
		{Requests: 10, Bytes: 1050}:            true,
		{Requests: 10, Bytes: 999}:             false,
		{Requests: 10, Bytes: 1300}:            false,
		{Requests: 10, Bytes: 1000, Read: 1}:   false,
		{Requests: 10, Bytes: 1000, Status: 1}: false,
	} {
		if err := report.check(100, 2); (err == nil) != wantOK {
			t.Errorf("%+v: %v", report, err)
		}
	}
	unequal := result{
		row:     row{servers: []string{brisk, fasthttp}},
		samples: map[string][]sample{brisk: {{responseBytes: 99}}, fasthttp: {{responseBytes: 100}}},
	}
	if unequal.checkSizes() == nil {
		t.Error("responses of different sizes were accepted")
	}
}

func TestOnlyTheExpectedResponsePasses(t *testing.T) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	z.Write([]byte("ok"))
	z.Close()
	const plain = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
	zipped := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", packed.Len(), &packed)
	for _, c := range []struct {
		wire, coding string
		wantOK       bool
	}{
		{plain, "", true},
		{zipped, "gzip", true},
		{plain, "gzip", false},
		{plain + "x", "", false},
		{plain[:len(plain)-1], "", false},
		{strings.Replace(plain, "ok", "no", 1), "", false},
		{strings.Replace(plain, "200", "404", 1), "", false},
	} {
		size, err := workload.CheckResponses(strings.NewReader(c.wire), 1, []byte("ok"), c.coding)
		if (err == nil) != c.wantOK || c.wantOK && size != len(c.wire) {
			t.Errorf("%q as %q: %d bytes, %v", c.wire, c.coding, size, err)
		}
	}
}

func TestTechEmpowersHeaderIsRequired(t *testing.T) {
	now := time.Now()
	date := func(at time.Time) string { return "Date: " + at.UTC().Format(http.TimeFormat) + "\r\n" }
	const server, plain, length = "Server: bench\r\n", "Content-Type: text/plain; charset=utf-8\r\n", "Content-Length: 0\r\n"
	for header, wantOK := range map[string]bool{
		server + date(now) + plain + length:                         true,
		date(now) + plain + length:                                  false,
		server + plain + length:                                     false,
		server + date(now) + plain:                                  false,
		server + date(now) + "Content-Type: text/html\r\n" + length: false,
		server + date(now.Add(-time.Minute)) + plain + length:       false,
		server + date(now.Add(time.Hour)) + plain + length:          false,
	} {
		resp, err := http.ReadResponse(bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\n"+header+"\r\n")), nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := (techEmpower{mediaType: "text/plain"}).checkHeader(resp, now); (err == nil) != wantOK {
			t.Errorf("%q: %v", header, err)
		}
	}
}
