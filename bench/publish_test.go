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
	p := publication{[]row{winningRow, losingRow}, filepath.Join(dir, "results.json"), filepath.Join(dir, "all.md"), filepath.Join(dir, "chart.svg"), []string{filepath.Join(dir, "page.md")}}
	if err := os.WriteFile(p.pages[0], []byte(page), 0o644); err != nil {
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
	p := newPublication(t, "# Title\n<!-- bench:setting -->\n<!-- /bench -->\nbetween\n<!-- bench:leads headline -->\nstale\n<!-- /bench -->\n"+
		"<!-- bench:leads prox* -->\n<!-- /bench -->\nend\n")
	want := strings.ReplaceAll(`# Title
<!-- bench:setting -->

Measured with one machine.

For 'proxy': another.

<!-- /bench -->
between
<!-- bench:leads headline -->

| Work | brisk | Against the best peer | fasthttp | net/http |
|---|---|---|---|---|
| keep-alive | 2,000 | 2.0× fasthttp | 2.0× | 4.0× |
| reverse proxy | 100 | 0.50× nginx |   |   |

<!-- /bench -->
<!-- bench:leads prox* -->

| Work | brisk | Against the best peer |
|---|---|---|
| reverse proxy | 100 | 0.50× nginx |

<!-- /bench -->
end
`, "'", "`")
	for _, fresh := range [][]result{{loss, win}, nil} {
		if err := p.update(fresh...); err != nil {
			t.Fatal(err)
		}
		if got := readFile(t, p.pages[0]); got != want {
			t.Errorf("with %d fresh results the page is\n%s\nwant\n%s", len(fresh), got, want)
		}
	}
}

func TestARunReplacesOnlyItsOwnRows(t *testing.T) {
	p := newPublication(t, "<!-- bench:leads -->\n<!-- /bench -->\n")
	better := result{row: losingRow, samples: map[string][]sample{brisk: {{perCPUSecond: 700}}, nginx: {{perCPUSecond: 100}}}}
	for _, step := range []struct {
		fresh      result
		has, lacks string
	}{{win, "Not measured: `proxy`.", "nginx"}, {loss, "0.50× nginx", "Not measured"}, {better, "7.0×", "0.50× nginx"}} {
		if err := p.update(step.fresh); err != nil {
			t.Fatal(err)
		}
		if page := readFile(t, p.pages[0]); !strings.Contains(page, "2.0× fasthttp") || !strings.Contains(page, step.has) || strings.Contains(page, step.lacks) {
			t.Errorf("want the first row, %q and no %q in\n%s", step.has, step.lacks, page)
		}
	}
	if chart := readFile(t, p.chart); !strings.Contains(chart, "2.0× fasthttp") || !strings.Contains(chart, "7.0× nginx") {
		t.Errorf("the chart lacks a row:\n%s", chart)
	}
}

func TestAFaultyPageOrStoreIsLeftAlone(t *testing.T) {
	const good = "<!-- bench:leads -->\n<!-- /bench -->\n"
	for _, c := range []struct{ page, records string }{
		{"no blocks\n", "{}"},
		{"<!-- bench:leads -->\nprose\n", "{}"},
		{"<!-- bench:leads -->\nprose\n" + good, "{}"},
		{"<!-- bench:leads --> prose\n<!-- /bench -->\n", "{}"},
		{"<!-- bench:tragets -->\n<!-- /bench -->\n", "{}"},
		{"<!-- bench:leads nothing -->\n<!-- /bench -->\n", "{}"},
		{good, "{broken"},
	} {
		p := newPublication(t, c.page)
		if err := os.WriteFile(p.records, []byte(c.records), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := p.update(win); err == nil || readFile(t, p.pages[0]) != c.page || readFile(t, p.records) != c.records {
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
	for _, want := range []string{"keep-alive", "4,000", "2.0× fasthttp", "0.50× nginx"} {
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
		floor: {{perCPUSecond: 600}, {perCPUSecond: 900}, {perCPUSecond: 1800}},
	}}
	if chart := string(drawChart([]result{drifting})); !strings.Contains(chart, ">1,200<") {
		t.Errorf("the floor is not drawn at 1.2 times brisk:\n%s", chart)
	}
}

func TestTheTableShowsTheBestPeerAndWhatIsUncertain(t *testing.T) {
	speeds := func(busy float64, perCPU ...float64) (samples []sample) {
		for _, speed := range perCPU {
			samples = append(samples, sample{perCPUSecond: speed, perSecond: 50, serverBusy: busy, loadBusy: 99})
		}
		return samples
	}
	for want, samples := range map[string]map[string][]sample{
		"| 1,000 B | 6.0× lean fasthttp | 6.0× |": {brisk: {{residentBytes: 1000}}, fasthttp: {{residentBytes: 16000}}, lean: {{residentBytes: 6000}}},
		"| 20 ms | 0.25× net/http | 0.25× |":      {brisk: {{p99: 20}}, nethttp: {{p99: 5}}},
		"| 100 | 2.0× nginx | 1.0×† |":            {brisk: speeds(50, 100), nginx: speeds(99, 50), floor: speeds(25, 200)},
		"| 100 | 2.0× nginx (±20%) | 1.0× |":      {brisk: speeds(99, 80, 90, 100, 110, 120), nginx: speeds(99, 50, 50, 50, 50, 50)},
	} {
		var table strings.Builder
		writeLeads(&table, []result{{row: row{title: "work", servers: allServers}, samples: samples}})
		if !strings.Contains(table.String(), "| work "+want) {
			t.Errorf("want %q in\n%s", want, &table)
		}
	}
}

func TestFullResultsNameWhatIsMissing(t *testing.T) {
	partial := result{row: winningRow, samples: map[string][]sample{brisk: win.samples[brisk], fasthttp: win.samples[fasthttp][:2]}}
	page := string(fullResults([]row{winningRow, losingRow}, []result{partial}))
	for _, want := range []string{"a &lt;b>", "| fasthttp | 2 | 2.5× | 1,000 |", "Not measured: `nethttp`, `floor`.", "## Not measured\n\n`proxy`."} {
		if !strings.Contains(page, want) {
			t.Errorf("want %q in\n%s", want, page)
		}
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
