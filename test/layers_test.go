package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	modulePath  = "github.com/brisk/brisk"
	checkoutDir = ".."
)

// layers lists the module's packages from the top down. A package may import those on its own
// line and below. A folder stands for the packages inside it too.
var layers = [][]string{
	{"cmd", "examples", "test", "internal/dev/gen", "internal/dev/apitest", "internal/dev/storetest", "internal/dev/testwait"},
	{"internal/metrics"},
	{"cache", "middleware", "hub", "proxy"},
	{"internal/autotls"},
	{"router", "sse", "jsonbody", "websocket", "prefork", "shared", "adaptor", "nethttp", "brisktest", "internal/folder", "expvarhandler", "pprofhandler", "proxydial", "internal/bodylimit"},
	{".", "internal/stdhttp", "internal/preforkipc"},
	{"client", "internal/serve", "internal/exchange", "internal/live", "internal/static"},
	{"message", "internal/location", "internal/engine"},
	{"internal/msgstate"},
	{"internal/wire/http1", "internal/wire/http2"},
	{"compress", "reuseport", "memconn"},
	{"internal/codec"},
	{"internal/wire/fields", "internal/urlpath"},
	{"internal/bytesconv", "internal/shm"},
	{"hook", "internal/balance", "internal/certs", "internal/errs", "internal/hostname", "internal/httpmethod", "internal/jsoncodec", "internal/mem", "internal/nocopy", "internal/positive"},
}

// keptApart holds what the order of the layers doesn't: the engine knows no HTTP, and the wire formats no sockets.
var keptApart = map[string][]string{
	"internal/exchange":     {"internal/serve", "internal/serve/socket", "internal/serve/h1", "internal/serve/h2", "internal/engine", "client"},
	"internal/serve/socket": {"internal/serve", "internal/serve/h1", "internal/serve/h2"},
	"internal/serve/h1":     {"internal/serve", "internal/serve/h2"},
	"internal/serve/h2":     {"internal/serve", "internal/serve/h1"},
	"internal/engine":       {"message", "internal/msgstate", "internal/wire/http1", "internal/wire/http2", "internal/wire/fields"},
	"internal/wire/http1":   {"reuseport", "memconn"},
	"internal/wire/http2":   {"reuseport", "memconn"},
}

// layerOf returns the package's line in layers, or -1.
func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(layer []string) bool {
		return slices.ContainsFunc(layer, func(dir string) bool { return pkg == dir || strings.HasPrefix(pkg, dir+"/") })
	})
}

func TestImportsPointDown(t *testing.T) {
	files := importsByFile(t)
	if len(files) == 0 {
		t.Fatal("found no source files")
	}
	for file, imports := range files {
		pkg := path.Dir(file)
		if layerOf(pkg) < 0 {
			t.Errorf("%s: give package %s a place in layers", file, pkg)
			continue
		}
		for _, imported := range imports {
			if to := layerOf(imported); to >= 0 && to < layerOf(pkg) || slices.Contains(keptApart[pkg], imported) {
				t.Errorf("%s may not import %q", file, path.Join(modulePath, imported))
			}
		}
	}
}

// Importing either of these adds handlers to http.DefaultServeMux.
func TestImportingBriskRegistersNoHandlers(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", modulePath).Output()
	deps := strings.Fields(string(out))
	if err != nil || !slices.Contains(deps, modulePath) {
		t.Fatalf("go list printed %q: %v", out, err)
	}
	for _, pkg := range []string{"net/http/pprof", "expvar"} {
		if slices.Contains(deps, pkg) {
			t.Errorf("the root package depends on %s", pkg)
		}
	}
}

// importsByFile lists the folders of this module that each source file imports, for every OS. It leaves out tests.
func importsByFile(t *testing.T) map[string][]string {
	tree, files := os.DirFS(checkoutDir), map[string][]string{}
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			if _, err := fs.Stat(tree, name+"/go.mod"); err == nil || entry.Name() == "testdata" || entry.Name()[0] == '.' {
				return fs.SkipDir
			}
			return nil
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(checkoutDir, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		files[name] = nil
		for _, spec := range source.Imports {
			if rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath); ours {
				files[name] = append(files[name], path.Join(".", rest))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
