package dropin

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brisk/brisk/conformance/scratch"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkout(t *testing.T) string {
	dir, err := scratch.Checkout()
	check(t, err)
	return dir
}

func goIn(t *testing.T, m *scratch.Module, args ...string) string {
	t.Helper()
	out, err := m.Go(args...)
	check(t, err)
	return out
}

// newProgram makes a module outside the checkout from a program in testdata, after replacing pairs of texts in it.
func newProgram(t *testing.T, name string, goMod []string, replacements ...string) *scratch.Module {
	m, err := scratch.New(t.TempDir(), goMod...)
	check(t, err)
	source, err := os.ReadFile(filepath.Join("testdata", name, "main.go"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(m.Dir, "main.go"), []byte(strings.NewReplacer(replacements...).Replace(string(source))), 0o644))
	return m
}

// publish commits the checkout as it is to a new repository. It returns an environment in which
// the go command gets brisk from there, and keeps it out of the user's module cache.
func publish(t *testing.T) (env []string) {
	repository := t.TempDir()
	env = []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + scratch.Brisk,
	}
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=test -c user.email=test@example.test commit -q -m test"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir, git.Env = checkout(t), append(append(os.Environ(), env...), "GIT_DIR="+repository, "GIT_WORK_TREE="+checkout(t))
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	settings := strings.Fields(goIn(t, &scratch.Module{Dir: "."}, "env", "GOMODCACHE", "GOPROXY"))
	return append(env, "GOPRIVATE="+scratch.Brisk, "GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath",
		"GOPROXY=file://"+settings[0]+"/cache/download,"+cmp.Or(settings[1], "off"))
}

func TestAFreshModuleGetsBriskThroughGit(t *testing.T) {
	t.Parallel()
	env := publish(t)
	serves := func(t *testing.T, m *scratch.Module) {
		if got := goIn(t, m, "run", "."); got != "*brisk.RequestCtx /hello" {
			t.Errorf("the program printed %q", got)
		}
	}
	t.Run("directly", func(t *testing.T) {
		m := newProgram(t, "hello", nil, scratch.Fasthttp, scratch.Brisk, "fasthttp.", "brisk.")
		m.Env = env
		goIn(t, m, "get", scratch.Brisk)
		serves(t, m)
	})
	for module, pkg := range map[string]string{"/contrib": "/contrib/redisstore", "/http3": "/http3"} {
		t.Run("with "+module[1:], func(t *testing.T) {
			m := newProgram(t, "hello", nil, scratch.Fasthttp, scratch.Brisk, "fasthttp.", "brisk.",
				"import (", `import (_ "`+scratch.Brisk+pkg+`"`)
			m.Env = env
			goIn(t, m, "get", scratch.Brisk+"@latest", scratch.Brisk+module+"@latest")
			goIn(t, m, "mod", "tidy")
			versions := strings.Fields(goIn(t, m, "list", "-m", "-f", "{{.Version}}", scratch.Brisk, scratch.Brisk+module))
			if versions[0] != versions[1] {
				t.Errorf("the two modules are at %q, want one commit", versions)
			}
			serves(t, m)
		})
	}
	t.Run("by the replace lines", func(t *testing.T) {
		m := newProgram(t, "hello", []string{"require " + scratch.Fasthttp + " " + scratch.FasthttpVersion, documentedLines(t)})
		m.Env = env
		goIn(t, m, "mod", "tidy")
		serves(t, m)
	})
}

// documentedLines returns the replace lines of the migration guide.
func documentedLines(t *testing.T) (lines string) {
	guide, err := os.ReadFile(filepath.Join(checkout(t), "docs", "migrating.md"))
	check(t, err)
	for line := range strings.Lines(string(guide)) {
		if strings.HasPrefix(line, "replace ") {
			lines += line
		}
	}
	if strings.Count(lines, "\n") != 2 {
		t.Fatalf("the guide should have two replace lines, and has %q", lines)
	}
	return lines
}
