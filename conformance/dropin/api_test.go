package dropin

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brisk/brisk/conformance/scratch"
)

func TestCompatHasTheWholeAPI(t *testing.T) {
	t.Parallel()
	compat := filepath.Join(checkout(t), "compat")
	out, err := exec.Command("go", "run", "../apicheck", compat, "../apicheck/fasthttp-v1.81.0.txt").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "1293 passed, 0 failed") {
		t.Errorf("apicheck: %v\n%s", err, out)
	}
}

// inlined returns the methods that the compiler inlines in testdata/methods, when that has the given imports.
func inlined(t *testing.T, imports string) (methods []string) {
	m := newProgram(t, "methods", append(scratch.ReplaceLines(checkout(t)), "require "+scratch.Fasthttp+" "+scratch.FasthttpVersion),
		`import "`+scratch.Fasthttp+`"`, "import ("+imports+")")
	goIn(t, m, "mod", "tidy")
	build := exec.Command("go", "build", "-gcflags=-m", "-o", os.DevNull)
	build.Dir = m.Dir
	out, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return regexp.MustCompile(`inlining call to (brisk|message)\.\(\*[A-Z]\w+\)\.[A-Z]\w*|escapes to heap|moved to heap`).FindAllString(string(out), -1)
}

func TestMethodsInlineWhicheverPackageIsImported(t *testing.T) {
	t.Parallel()
	root, compat := `fasthttp "`+scratch.Brisk+`"`, `"`+scratch.Fasthttp+`"`
	want := inlined(t, root+`; _ "`+scratch.Brisk+`/message"`)
	if len(want) < 5 {
		t.Fatalf("the compiler inlined only %q", want)
	}
	for _, imports := range []string{root, compat} {
		if got := inlined(t, imports); !slices.Equal(got, want) {
			t.Errorf("with %s the compiler reports\n%q, want\n%q", imports, got, want)
		}
	}
}

// heavy matches the functions whose arguments and results alone exceed the compiler's budget.
// Each works for microseconds at least, beside which one call is nothing.
var heavy = regexp.MustCompile(`^(Get|GetTimeout|GetDeadline|GenerateTestCertificate|Append\w+BytesWithLimit|Write\w+Level)$`)

// A wrapper vanishes into its caller, unless the function that it wraps has vanished into it and made it too large.
// Either way, what a program calls does brisk's work and does not just pass it on.
func TestNoWrapperOnlyPassesACallOn(t *testing.T) {
	t.Parallel()
	build := exec.Command("go", "build", "-gcflags=-m=2", "./...")
	build.Dir = filepath.Join(checkout(t), "compat")
	out, err := build.CombinedOutput()
	verdicts := regexp.MustCompile(`(\S*reexport\.go:\d+):6: (can|cannot) inline ([A-Z]\w*)`).FindAllStringSubmatch(string(out), -1)
	if err != nil || len(verdicts) < 100 {
		t.Fatalf("the compiler judged %d functions: %v\n%.2000s", len(verdicts), err, out)
	}
	filled := 0
	for _, v := range verdicts {
		if v[2] == "cannot" {
			filled++
			if !heavy.MatchString(v[3]) && !regexp.MustCompile(regexp.QuoteMeta(v[1])+`:\d+: inlining call to \w+\.`+v[3]+`\b`).Match(out) {
				t.Error(v[0])
			}
		}
	}
	t.Logf("%d of %d wrappers inline", len(verdicts)-filled, len(verdicts))
}
