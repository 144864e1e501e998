//go:build linux

package main

import (
	"bytes"
	"encoding/xml"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	winningRow = row{
		name: "keepalive", title: "a <b> & a | b", servers: []string{brisk, fasthttp, nethttp, floor},
		targets: []target{atLeast(perCPUSecond, 1.5, fasthttp), atLeast(perCPUSecond, 0.95, floor), noAllocations},
	}
	losingRow = row{name: "proxy", title: "a proxy", servers: []string{brisk, nginx}, targets: []target{atLeast(perCPUSecond, 1, nginx), noAllocations}}

	win = result{row: winningRow, setting: "one machine", samples: map[string][]sample{
		brisk:    {{perCPUSecond: 2000, allocations: 0}, {perCPUSecond: 3000, allocations: 0}, {perCPUSecond: 1800, allocations: 0}},
		fasthttp: {{perCPUSecond: 1000}, {perCPUSecond: 1000}, {perCPUSecond: 1000}},
		nethttp:  {{perCPUSecond: 500}, {perCPUSecond: 500}, {perCPUSecond: 500}},
		floor:    {{perCPUSecond: 4000}, {perCPUSecond: 4000}, {perCPUSecond: 4000}},
	}}
	loss = result{row: losingRow, setting: "another", samples: map[string][]sample{
		brisk: {{perCPUSecond: 100, allocations: 2}},
		nginx: {{perCPUSecond: 200}},
	}}
)

func newPublication(t *testing.T, page string) publication {
	dir := t.TempDir()
	p := publication{[]row{winningRow, losingRow}, filepath.Join(dir, "results.json"), filepath.Join(dir, "page.md"), filepath.Join(dir, "chart.svg")}
	if err := os.WriteFile(p.page, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	return p
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBlocksAreFilledAndTheRestOfThePageIsKept(t *testing.T) {
	p := newPublication(t, "# Title\n<!-- bench:setting -->\n<!-- /bench -->\nbetween\n<!-- bench:targets -->\nstale\n<!-- /bench -->\n"+
		"<!-- bench:figures prox* -->\n<!-- /bench -->\nend\n")
	want := strings.ReplaceAll(`# Title
<!-- bench:setting -->

Measured with one machine; rounds: 3.

For 'proxy': another; rounds: 1.

<!-- /bench -->
between
<!-- bench:targets -->

| Row | Work | brisk | Target | Median (range) | Outcome |
|---|---|---|---|---|---|
| 'keepalive' | a &lt;b> & a \| b | 2,000 req/CPU-s | ≥ 1.5× fasthttp | 2.00× (1.80 to 3.00) | met |
|   |   | 2,000 req/CPU-s | ≥ 0.95× the floor | 0.500× (0.450 to 0.750) | **missed** |
| 'proxy' | a proxy | 100 req/CPU-s | ≥ 1× nginx | 0.500× (0.500 to 0.500) | **missed** |
|   |   | 2.00 allocs/req | ≤ 0.001 | 2.00 (2.00 to 2.00) | **missed** |

These rows also meet their target of no allocations (allocs/req ≤ 0.001): 'keepalive'.

<!-- /bench -->
<!-- bench:figures prox* -->

| Row | Server | req/CPU-s | allocs/req |
|---|---|---|---|
| 'proxy' | brisk | 100 | 2.00 |
|   | nginx | 200 |   |

<!-- /bench -->
end
`, "'", "`")
	for _, fresh := range [][]result{{loss, win}, nil} {
		if err := p.update(fresh...); err != nil {
			t.Fatal(err)
		}
		if got := readFile(t, p.page); got != want {
			t.Errorf("with %d fresh results the page is\n%s\nwant\n%s", len(fresh), got, want)
		}
	}
}

func TestARunReplacesOnlyItsOwnRows(t *testing.T) {
	p := newPublication(t, "<!-- bench:targets -->\n<!-- /bench -->\n")
	better := result{row: losingRow, samples: map[string][]sample{brisk: {{perCPUSecond: 700}}, nginx: {{perCPUSecond: 100}}}}
	for _, step := range []struct {
		fresh      result
		has, lacks string
	}{{win, "Not measured: `proxy`.", "nginx"}, {loss, "0.500× (0.500", "Not measured"}, {better, "7.00×", "0.500× (0.500"}} {
		if err := p.update(step.fresh); err != nil {
			t.Fatal(err)
		}
		if page := readFile(t, p.page); !strings.Contains(page, "2.00× (1.80") || !strings.Contains(page, step.has) || strings.Contains(page, step.lacks) {
			t.Errorf("want the first row, %q and no %q in\n%s", step.has, step.lacks, page)
		}
	}
	if chart := readFile(t, p.chart); !strings.Contains(chart, "2.00× fasthttp") || !strings.Contains(chart, "7.00× nginx") {
		t.Errorf("the chart lacks a row:\n%s", chart)
	}
}

func TestAFaultyPageOrStoreIsLeftAlone(t *testing.T) {
	const good = "<!-- bench:targets -->\n<!-- /bench -->\n"
	for _, c := range []struct{ page, records string }{
		{"no blocks\n", "{}"},
		{"<!-- bench:targets -->\nprose\n", "{}"},
		{"<!-- bench:figures -->\nprose\n" + good, "{}"},
		{"<!-- bench:targets --> prose\n<!-- /bench -->\n", "{}"},
		{"<!-- bench:tragets -->\n<!-- /bench -->\n", "{}"},
		{"<!-- bench:figures nothing -->\n<!-- /bench -->\n", "{}"},
		{good, "{broken"},
	} {
		p := newPublication(t, c.page)
		if err := os.WriteFile(p.records, []byte(c.records), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := p.update(win); err == nil || readFile(t, p.page) != c.page || readFile(t, p.records) != c.records {
			t.Errorf("%q: want an error and no change, got %v", c, err)
		}
	}
}

func TestOnlyAFullRunPublishesUnasked(t *testing.T) {
	for flags, want := range map[string]string{
		"": "yes", "time rounds": "yes", "rows publish": "yes",
		"rows": "no", "servers": "no", "profile": "no", "build": "no", "publish=false": "no",
		"servers publish": "error", "profile publish": "error",
	} {
		given := map[string]bool{}
		for name := range strings.FieldsSeq(flags) {
			given[strings.TrimSuffix(name, "=false")] = true
		}
		got := "no"
		if yes, err := publishes(given, strings.HasSuffix(flags, "publish")); err != nil {
			got = "error"
		} else if yes {
			got = "yes"
		}
		if got != want {
			t.Errorf("flags %q: %s, want %s", flags, got, want)
		}
	}
}

func TestTheChartIsToScaleAndShowsLosses(t *testing.T) {
	type rect struct {
		Class string  `xml:"class,attr"`
		X     float64 `xml:"x,attr"`
		Width float64 `xml:"width,attr"`
	}
	var chart struct {
		Texts []string `xml:"text"`
		Rects []rect   `xml:"rect"`
	}
	if err := xml.Unmarshal(drawChart([]result{win, loss}), &chart); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{winningRow.title, "4,000", "2.00× fasthttp", "0.500× nginx"} {
		if !slices.Contains(chart.Texts, want) {
			t.Errorf("no text is %q: %q", want, chart.Texts)
		}
	}
	byClass := map[string][]rect{}
	for _, r := range chart.Rects {
		byClass[r.Class] = append(byClass[r.Class], r)
	}
	own, others, losses, axes := byClass["own"], byClass["other"], byClass["loss"], byClass["axis"]
	if len(own) != 2 || len(others) != 3 || len(losses) != 1 || len(axes) != 2 {
		t.Fatalf("the shapes are %v", byClass)
	}
	for what, pair := range map[string][2]float64{
		"twice fasthttp's bar":         {own[0].Width, 2 * others[0].Width},
		"half the floor's bar":         {own[0].Width, others[2].Width / 2},
		"a win starts at the axis":     {own[1].X, axes[0].X + 0.5},
		"a loss ends at the axis":      {losses[0].X + losses[0].Width, axes[1].X + 0.5},
		"half is as long as two times": {losses[0].Width, own[1].Width},
	} {
		if math.Abs(pair[0]-pair[1]) > 0.2 {
			t.Errorf("%s: %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestDriftDoesNotReorderTheChartsBars(t *testing.T) {
	drifting := result{row: winningRow, samples: map[string][]sample{
		brisk: {{perCPUSecond: 500}, {perCPUSecond: 1000}, {perCPUSecond: 1500}},
		floor: {{perCPUSecond: 625}, {perCPUSecond: 900}, {perCPUSecond: 1875}},
	}}
	if chart := string(drawChart([]result{drifting})); !strings.Contains(chart, ">1,250<") {
		t.Errorf("the floor is not drawn at 1.25 times brisk:\n%s", chart)
	}
}

func TestLessTimeIsALead(t *testing.T) {
	r := result{
		row:     row{name: "routing", servers: []string{brisk, fastrouter}},
		samples: map[string][]sample{brisk: {{nanoseconds: 50}}, fastrouter: {{nanoseconds: 200}}},
	}
	if got, ok := leadOf(r); !ok || got != (lead{"routing", fastrouter, 4}) {
		t.Errorf("the lead is %v, want 4", got)
	}
}

func TestTheDocsShowTheStoredResults(t *testing.T) {
	if _, err := os.Stat(docs.records); err != nil {
		t.Skip("nothing has been published")
	}
	files, err := docs.render()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if !bytes.Equal([]byte(readFile(t, name)), want) {
			t.Errorf("%s is out of date: run make bench ARGS=-redraw", name)
		}
	}
}
