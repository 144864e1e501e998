// Package apitest holds a module's exported API to a checked-in listing, so that no change to it goes
// unnoticed. It imports only the standard library.
package apitest

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update-api", false, "write the listing of the exported API, in place of checking it")

// Check compares the public packages of the module in dir with the file named listing.
// With the flag -update-api it writes that file.
func Check(t *testing.T, dir, listing string) {
	t.Helper()
	packages, err := load(dir)
	if err != nil {
		t.Fatal(err)
	}
	have := describe(packages)
	if *update {
		if err := os.WriteFile(listing, []byte(strings.Join(have, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	text, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	for _, line := range without(promised, have) {
		t.Errorf("gone or changed, which breaks programs: %s", line)
	}
	for _, line := range without(have, promised) {
		t.Errorf("new; run make api if it is to be kept for good: %s", line)
	}
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// load compiles the packages of the module in dir that other modules can import, and reads their types.
func load(dir string) ([]*types.Package, error) {
	public, err := goList(dir, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	public = slices.DeleteFunc(public, isInternal)
	compiled, err := goList(dir, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, public...)...)
	if err != nil {
		return nil, err
	}
	exportFiles := map[string]string{}
	for _, line := range compiled {
		path, file, _ := strings.Cut(line, " ")
		exportFiles[path] = file
	}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	packages := make([]*types.Package, len(public))
	for i, path := range public {
		if packages[i], err = reader.Import(path); err != nil {
			return nil, err
		}
	}
	return packages, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func goList(dir string, args ...string) (lines []string, err error) {
	var complaint strings.Builder
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &complaint)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n"), nil
}
