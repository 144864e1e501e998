package test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestLinksInTheDocsResolve(t *testing.T) {
	for name, text := range docPages(t) {
		for _, target := range brokenLinks(os.DirFS(checkoutDir), name, text) {
			t.Errorf("%s links to %s, which is not there", name, target)
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages := docPages(t)
	linked := linksOf(pages["README.md"])
	for name := range pages {
		if dir := path.Dir(name); name != "README.md" && (dir == "." || dir == "docs") && !slices.Contains(linked, name) {
			t.Errorf("the table in README.md lacks %s", name)
		}
	}
}

func TestABrokenLinkIsFound(t *testing.T) {
	const page = "# The client's `HTTP/2`\n## Again\n## Again\n```sh\n# comment\n[code](nowhere.md)\n```\n" +
		"[a](#the-clients-http2) [b](#again-1) [c](../README.md#top) [d](../docs) [e](https://example.com/#x) `f[g](h)`\n" +
		"[i](#comment) [`j`](#again-2) [k](../README.md#again) ![l](chart.svg) [m\nn](../../README.md)\n"
	files := fstest.MapFS{"README.md": {Data: []byte("# Top\n")}, "docs/page.md": {Data: []byte(page)}}
	want := []string{"#comment", "#again-2", "../README.md#again", "chart.svg", "../../README.md"}
	if got := brokenLinks(files, "docs/page.md", page); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

var (
	fencedCode  = regexp.MustCompile("(?ms)^[ \t]*```.*?^[ \t]*```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingLine = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// brokenLinks returns the targets in a page that name no file or no heading. It leaves other sites alone.
func brokenLinks(files fs.FS, name, page string) (broken []string) {
	for _, target := range linksOf(page) {
		if strings.Contains(target, "://") {
			continue
		}
		file, anchor, hasAnchor := strings.Cut(target, "#")
		if file == "" {
			file = path.Base(name)
		}
		file = path.Join(path.Dir(name), file)
		_, err := fs.Stat(files, file)
		text, _ := fs.ReadFile(files, file) // a folder has no headings
		if err != nil || hasAnchor && !slices.Contains(anchorsOf(string(text)), anchor) {
			broken = append(broken, target)
		}
	}
	return broken
}

func linksOf(page string) (targets []string) {
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(page, ""), "")
	for _, link := range linkTarget.FindAllStringSubmatch(prose, -1) {
		targets = append(targets, link[1])
	}
	return targets
}

// anchorsOf returns the anchors that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	seen := map[string]int{}
	for _, heading := range headingLine.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(strings.TrimSpace(heading[1])), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}
