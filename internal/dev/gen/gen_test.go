package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// sample is a small checkout with one declaration of each awkward kind.
func sample(t *testing.T) fstest.MapFS {
	hook, err := os.ReadFile("../../../hook/hook.go")
	if err != nil {
		t.Fatal(err)
	}
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod":       "module " + module + "\n\ngo 1.26.0\n",
		"hook/hook.go": string(hook),
		apiList: `fasthttp: const B untyped int = 1
fasthttp: var Suffix string
fasthttp: func Current() (string)
fasthttp: func Join(string, ...string) (string)
fasthttp: func Own() (string)
fasthttp: func Measure(*Box) (int, time.Duration)
fasthttp: type Box struct
fasthttputil: func Size(*Box) (int)
`,
		"internal/box/box.go": "package box\ntype Box struct{ N int }",
		"own.go":              "package brisk\nfunc Own() string { return \"root\" }",
		"memconn/size.go":     "package memconn\nimport m \"" + module + "/message\"\nfunc Size(b *m.Box) int { return b.N }",
		"message/windows.go":  "//go:build windows\n\npackage message\nfunc OnlyWindows() {}",
		"message/message.go": `package message

import (
	"strings"
	clock "time"

	"` + module + `/hook"
	"` + module + `/internal/box"
)

// Letters are counted.
const (
	A = iota
	B // the second
	c
)

type Box = box.Box
type Pair[K comparable, V any] struct{}

var Suffix, Prefix = ".gz", "x"

func Current() string { return hook.Value(&Suffix) }
func Own() string     { return "message" }
func Ignore(int, func(Box string) Box) {}
func Zero[T ~int | ~string]() (zero T) { return }

// Join joins.
//
//go:noinline
func Join(message string, parts ...string) string { return strings.Join(parts, message) }

func Measure(b *box.Box) (n int, d clock.Duration) { return b.N, clock.Second }
`,
		"compat/try/main.go": `package main

import (
	"fmt"

	"` + module + `"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttputil"
)

var _ brisk.Pair[int, int]

func main() {
	n, d := fasthttp.Measure(&brisk.Box{N: 7})
	fmt.Println(fasthttp.B, fasthttp.Own(), fasthttp.Join("-", "a", "b"), n, d, brisk.Zero[int](), fasthttputil.Size(&fasthttp.Box{N: 8}))
	brisk.Suffix = ".root"
	fmt.Println(fasthttp.Current())
	fasthttp.Suffix = ".compat"
	fmt.Println(brisk.Current())
}
`,
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestGeneratedPackagesBehaveLikeTheirSources(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, sample(t)); err != nil {
		t.Fatal(err)
	}
	if err := run(root, true); err == nil || !strings.Contains(err.Error(), "compat/reexport.go is out of date") {
		t.Fatalf("check before generating = %v, want the missing files named", err)
	}
	for _, check := range []bool{false, true} {
		if err := run(root, check); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("go", "run", "./try")
	cmd.Dir = filepath.Join(root, "compat")
	out, err := cmd.CombinedOutput()
	if want := "1 root a-b 7 1s 0 8\n.root\n.compat\n"; err != nil || string(out) != want {
		t.Errorf("the program printed %q (%v), want %q", out, err, want)
	}
}

func TestCommentsAreCopiedAndCompatKeepsToTheAPI(t *testing.T) {
	files, err := generate(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{"reexport.go", "// Letters are counted.\nconst (", true},
		{"reexport.go", "message.B // the second", true},
		{"reexport.go", "// Join joins.\nfunc Join(", true},
		{"reexport.go", "OnlyWindows", false},
		{"reexport.go", "message.Prefix", true},
		{"compat/reexport.go", "Prefix", false},
		{"compat/prefork/reexport.go", "package", false},
	} {
		if got := strings.Contains(string(files[c.file]), c.text); got != c.want {
			t.Errorf("%s contains %q: %v, want %v\n%s", c.file, c.text, got, c.want, files[c.file])
		}
	}
}

func TestASignatureThatOthersCannotSpellIsRefused(t *testing.T) {
	tree := sample(t)
	tree["client/get.go"] = &fstest.MapFile{Data: []byte("package client\ntype secret int\nfunc Get() secret { return 0 }")}
	if _, err := generate(tree); err == nil || !strings.Contains(err.Error(), "client/get.go") {
		t.Errorf("generate = %v, want an error that names the file", err)
	}
}

func TestCompatRequiresWhatTheRootDoes(t *testing.T) {
	tree := sample(t)
	tree["go.mod"].Data = append(tree["go.mod"].Data, "require a.test/one v1.0.0\nrequire (\n\tb.test/two v2.1.0 // indirect\n)\n"...)
	files, err := generate(tree)
	if err != nil {
		t.Fatal(err)
	}
	want := "\ta.test/one v1.0.0 // indirect\n\tb.test/two v2.1.0 // indirect\n\t" + module + " v0.0.0\n"
	if got := string(files["compat/go.mod"]); !strings.Contains(got, want) {
		t.Errorf("compat/go.mod lacks\n%s\nin\n%s", want, got)
	}
}
