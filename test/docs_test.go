package test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// docPages returns the text of every Markdown file, by its path in the checkout.
func docPages(t *testing.T) map[string]string {
	pages, checkout := map[string]string{}, os.DirFS(checkoutDir)
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			text, err := fs.ReadFile(checkout, name)
			pages[name] = string(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func TestGoBlocksInTheDocsCompile(t *testing.T) {
	t.Parallel()
	var blocks []string
	pages := docPages(t)
	for _, name := range slices.Sorted(maps.Keys(pages)) { // a fixed order suits the build cache
		blocks = append(blocks, goBlocks(name, pages[name])...)
	}
	if len(blocks) == 0 {
		t.Fatal("found no Go blocks")
	}
	byModule := map[string][]string{}
	module := "compat"
	for _, block := range blocks {
		if !continuesProgram(block) {
			module = "compat" // where both brisk's import paths and fasthttp's resolve
		}
		if strings.Contains(block, modulePath+"/contrib/") {
			module = "contrib"
		} else if strings.Contains(block, modulePath+`/http3"`) {
			module = "http3"
		}
		byModule[module] = append(byModule[module], block)
	}
	for module, blocks := range byModule {
		if complaints := compileBlocks(t, module, blocks); complaints != "" {
			t.Errorf("each Go block must be a whole file that compiles:\n%s", complaints)
		}
	}
}

func TestABrokenDocBlockIsReportedByPageAndLine(t *testing.T) {
	t.Parallel()
	const page = "```go\npackage example\nimport \"embed\"\n//go:embed static index.html\nvar files embed.FS\n```\n" +
		"```sh\nnot go\n```\n" +
		"- a list\n  ```go\n  package example\n  var _ = missing\n  ```\n"
	complaints := compileBlocks(t, "compat", goBlocks("page.md", page))
	if !strings.Contains(complaints, "page.md:13: undefined: missing") || strings.Count(complaints, "page.md") != 1 {
		t.Errorf("the compiler said %q, want just the undefined name on line 13", complaints)
	}
}

var (
	goBlock        = regexp.MustCompile("(?ms)^[ \t]*```go\\b[^\n]*\n(.*?)^[ \t]*```")
	embedDirective = regexp.MustCompile(`//go:embed (.*)`)
)

// goBlocks returns a page's Go blocks, each marked so that the compiler reports positions in the page.
func goBlocks(name, page string) (blocks []string) {
	for _, at := range goBlock.FindAllStringSubmatchIndex(page, -1) {
		blocks = append(blocks, fmt.Sprintf("//line %s:%d\n%s", name, strings.Count(page[:at[2]], "\n")+1, page[at[2]:at[3]]))
	}
	return blocks
}

// continuesProgram reports whether block is a further file of the program in the block before it.
func continuesProgram(block string) bool {
	return strings.Contains(block, "package main\n") && !strings.Contains(block, "func main(")
}

// compileBlocks compiles each block as a package, without linking, and returns the complaints.
// An overlay puts them in the given module. A main package without a main function joins the block before it.
func compileBlocks(t *testing.T, module string, blocks []string) string {
	scratch := t.TempDir()
	store := func(name, content string) string {
		name = filepath.Join(scratch, name)
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return name
	}
	overlay, placeholder := map[string]string{}, store("placeholder", "")
	var packages []string
	for i, block := range blocks {
		if i == 0 || !continuesProgram(block) {
			packages = append(packages, fmt.Sprint("./docblock", i))
		}
		dir := packages[len(packages)-1]
		overlay[fmt.Sprint(dir, "/block", i, ".go")] = store(fmt.Sprint(i, ".go"), block)
		for _, name := range embeddedFiles(block) {
			overlay[dir+"/"+name] = placeholder
		}
	}
	description, err := json.Marshal(map[string]any{"Replace": overlay})
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("go", append([]string{"list", "-export", "-f", `{{""}}`, "-overlay", store("overlay.json", string(description))}, packages...)...)
	cmd.Dir = filepath.Join(checkoutDir, module)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("%s%v", out, err)
	}
	return ""
}

// embeddedFiles makes up a file for each pattern that a block embeds.
func embeddedFiles(block string) (names []string) {
	for _, directive := range embedDirective.FindAllStringSubmatch(block, -1) {
		for _, pattern := range strings.Fields(directive[1]) {
			name := strings.ReplaceAll(strings.TrimPrefix(pattern, "all:"), "*", "any")
			if filepath.Ext(name) == "" {
				name += "/index.html"
			}
			names = append(names, name)
		}
	}
	return names
}
