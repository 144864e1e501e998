package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	seed  = flag.Uint64("seed", 1, "where the random calls start")
	scale = flag.Int("scale", 1, "how many times more calls to make")
)

// A subject is a type that both libraries have. Where a map is keyed by method, a key stands for
// every method that starts with it, the longest key wins, and "" is the default.
type subject struct {
	ours, peer any // nil pointers to the two types

	// text gives, by method, a source for each argument that is made of text; the last one repeats.
	text map[string][]source
	// numbers gives, by method, the values for integer arguments.
	numbers map[string][]int
	// often names methods to call more than the others.
	often []string
	// state names the getters that show a whole value. They end each sequence, and describe
	// a value that is an argument or a result.
	state []string
	// parts names the fields and getters that lead to other subjects, whose methods are then called too.
	parts map[string]*subject
	// skip gives, by exact name, the reason why a method is not compared.
	skip map[string]string
	// spoils names the methods whose error leaves the value unspecified, which ends the sequence.
	spoils []string
	// nilMatters names the methods for which a nil result differs from an empty one.
	nilMatters []string
	// known reports whether the last of the calls shows a deliberate difference, which ends the sequence.
	known func(calls []string, ours, peer string) bool
}

var subjects = map[reflect.Type]*subject{}

// register lets values of the subject's types be made as arguments and described as results.
func register(s *subject) *subject {
	subjects[reflect.TypeOf(s.ours)], subjects[reflect.TypeOf(s.peer)] = s, s
	return s
}

// A step is one call, such as "Path" or "QueryArgs.Set". Its arguments follow from its seed.
type step struct {
	path string
	seed uint64
}

// compare runs random sequences of calls on both libraries, and fails if they differ or a method is never reached.
func compare(t *testing.T, s *subject, sequences int) {
	t.Helper()
	r := rand.New(rand.NewPCG(*seed, 0))
	menu, reached, failed := s.menu(), map[string]bool{}, map[string]bool{}
	for range sequences * *scale {
		steps := pickSteps(r, menu, 1+r.IntN(10))
		for _, getter := range s.state {
			steps = append(steps, step{path: getter})
		}
		agreed, report := s.run(steps)
		for _, st := range steps[:agreed] {
			reached[st.path] = true
		}
		if report != "" && !failed[steps[agreed].path] {
			failed[steps[agreed].path] = true
			t.Error(s.shrink(steps[:agreed+1], report))
		}
	}
	for _, name := range methodNames(s.peer) {
		if !reached[name] && s.skip[name] == "" {
			t.Errorf("%T.%s never gave the same result on both", s.peer, name)
		}
	}
}

func methodNames(v any) (names []string) {
	for m := range reflect.TypeOf(v).Methods() {
		names = append(names, m.Name)
	}
	return names
}

// menu lists the paths that a step may take: the methods, the exported flags, and those of the parts.
func (s *subject) menu() []string {
	menu := slices.DeleteFunc(methodNames(s.peer), func(name string) bool { return s.skip[name] != "" })
	for f := range reflect.TypeOf(s.peer).Elem().Fields() {
		if f.IsExported() && f.Type.Kind() == reflect.Bool && s.skip[f.Name] == "" {
			menu = append(menu, f.Name)
		}
	}
	menu = append(menu, slices.Repeat(s.often, len(menu)/8)...)
	for name, part := range s.parts {
		for _, path := range slices.Compact(part.menu()) {
			menu = append(menu, name+"."+path)
		}
	}
	slices.Sort(menu)
	return menu
}

func pickSteps(r *rand.Rand, menu []string, n int) []step {
	steps := make([]step, n)
	for i := range steps {
		steps[i] = step{pick(r, menu), r.Uint64()}
	}
	return steps
}

// run returns how many steps agreed, and a report if the next one differed without an excuse.
func (s *subject) run(steps []step) (agreed int, report string) {
	ours, peer := reflect.New(reflect.TypeOf(s.ours).Elem()), reflect.New(reflect.TypeOf(s.peer).Elem())
	var calls []string
	for i, st := range steps {
		call, got := s.apply(ours, st, 0)
		_, want := s.apply(peer, st, 0)
		calls = append(calls, call)
		if got == want {
			if slices.Contains(s.spoils, st.path) && !strings.Contains(got, noError) {
				return i + 1, ""
			}
			continue
		}
		if s.known != nil && s.known(calls, got, want) {
			return i, ""
		}
		return i, fmt.Sprintf("%T\n\t%s\n   brisk: %s\nfasthttp: %s", s.ours, strings.Join(calls, "\n\t"), got, want)
	}
	return len(steps), ""
}

// shrink drops every step that the difference does not need.
func (s *subject) shrink(steps []step, report string) string {
	for i := len(steps) - 2; i >= 0; i-- {
		fewer := slices.Delete(slices.Clone(steps), i, i+1)
		if _, shorter := s.run(fewer); shorter != "" {
			steps, report = fewer, shorter
		}
	}
	return report
}

// apply takes one step on v, and returns the call and its outcome as text.
func (s *subject) apply(v reflect.Value, st step, depth int) (call, outcome string) {
	if name, rest, ok := strings.Cut(st.path, "."); ok {
		call, outcome = s.parts[name].apply(partOf(v, name), step{rest, st.seed}, depth)
		return name + "." + call, outcome
	}
	r := rand.New(rand.NewPCG(st.seed, 0))
	if method := v.MethodByName(st.path); method.IsValid() {
		m := maker{r: r, text: byMethod(s.text, st.path), numbers: byMethod(s.numbers, st.path), depth: depth}
		return m.call(st.path, method, slices.Contains(s.nilMatters, st.path))
	}
	field := v.Elem().FieldByName(st.path)
	if !field.IsValid() {
		return st.path, "no such method or field"
	}
	was := field.Bool()
	field.SetBool(r.IntN(3) > 0)
	return fmt.Sprint(st.path, " = ", field.Bool()), fmt.Sprint("was ", was)
}

func partOf(v reflect.Value, name string) reflect.Value {
	if getter := v.MethodByName(name); getter.IsValid() {
		return getter.Call(nil)[0]
	}
	return v.Elem().FieldByName(name).Addr()
}

func byMethod[T any](table map[string]T, method string) T {
	for ; method != ""; method = method[:len(method)-1] {
		if entry, ok := table[method]; ok {
			return entry
		}
	}
	return table[""]
}

// compareFuncs calls a function of each library with the same random arguments, and fails if they differ.
func compareFuncs(t *testing.T, name string, ours, peer any, like maker, calls int) {
	t.Helper()
	for i := range uint64(calls * *scale) {
		a, b := like, like
		a.r, b.r = rand.New(rand.NewPCG(*seed, i)), rand.New(rand.NewPCG(*seed, i))
		call, got := a.call(name, reflect.ValueOf(ours), false)
		if _, want := b.call(name, reflect.ValueOf(peer), false); got != want {
			t.Errorf("%s\n   brisk: %s\nfasthttp: %s", call, got, want)
			return
		}
	}
}
