package differential

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A source makes random text.
type source func(*rand.Rand) string

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// oneOf gives one of the texts.
func oneOf(texts ...string) source { return func(r *rand.Rand) string { return pick(r, texts) } }

// either draws on one of the sources.
func either(sources ...source) source {
	return func(r *rand.Rand) string { return pick(r, sources)(r) }
}

// joined draws on each of the sources in turn.
func joined(sources ...source) source {
	return func(r *rand.Rand) (text string) {
		for _, s := range sources {
			text += s(r)
		}
		return text
	}
}

// upTo draws on s from zero to n times.
func upTo(n int, s source) source {
	return func(r *rand.Rand) (text string) {
		for range r.IntN(n + 1) {
			text += s(r)
		}
		return text
	}
}

// A maker makes the arguments of one call. Two with the same seed make the same ones.
type maker struct {
	r       *rand.Rand
	text    []source
	numbers []int
	depth   int

	effects []func() string // what the call did to its arguments
}

// call calls f with new arguments, and returns the call and its outcome as text.
func (m *maker) call(name string, f reflect.Value, nilMatters bool) (call, outcome string) {
	args, shown := make([]reflect.Value, f.Type().NumIn()), make([]string, f.Type().NumIn())
	for i := range args {
		var arg any
		arg, shown[i] = m.argument(f.Type().In(i))
		args[i] = reflect.ValueOf(arg).Convert(f.Type().In(i))
	}
	call = name + "(" + strings.Join(shown, ", ") + ")"
	defer func() {
		if recover() != nil {
			outcome = "panic"
		}
	}()
	invoke := f.Call
	if f.Type().IsVariadic() {
		invoke = f.CallSlice
	}
	outcome = describeAll(invoke(args), nilMatters)
	for _, effect := range m.effects {
		outcome += " | " + effect()
	}
	return call, outcome
}

func (m *maker) argument(t reflect.Type) (arg any, shown string) {
	if arg, shown, ok := m.messageArgument(t); ok {
		return arg, shown
	}
	switch t {
	case reflect.TypeFor[time.Time]():
		when := pick(m.r, []time.Time{{}, time.Unix(m.r.Int64N(1<<33), 5), time.Unix(m.r.Int64N(1<<40)-1<<39, 0)})
		when = when.In(time.FixedZone("X", 3600))
		return when, when.String()
	case reflect.TypeFor[io.Writer](), reflect.TypeFor[*bufio.Writer]():
		var written bytes.Buffer
		w := bufio.NewWriter(&written)
		m.effects = append(m.effects, func() string {
			_ = w.Flush() // a bytes.Buffer takes everything
			return fmt.Sprintf("wrote %q", withoutDate(written.String()))
		})
		return w, "w"
	case reflect.TypeFor[io.Reader](), reflect.TypeFor[*bufio.Reader]():
		text := m.nextText()
		return bufio.NewReader(strings.NewReader(text)), fmt.Sprintf("reader(%q)", text)
	case reflect.TypeFor[func(x, y []byte) int]():
		if m.r.IntN(2) == 0 {
			return func(x, y []byte) int { return len(x) - len(y) }, "byLength"
		}
		return bytes.Compare, "bytes.Compare"
	}
	switch t.Kind() {
	case reflect.String, reflect.Slice:
		text := m.nextText()
		return text, fmt.Sprintf("%q", text)
	case reflect.Bool:
		arg = m.r.IntN(2) == 0
	case reflect.Int, reflect.Int64:
		if arg = m.r.IntN(12); len(m.numbers) > 0 {
			arg = pick(m.r, m.numbers)
		}
	case reflect.Func:
		return m.visitor(t), "visit"
	default:
		return m.value(t)
	}
	return arg, fmt.Sprint(arg)
}

func (m *maker) nextText() string {
	text := m.text[0](m.r)
	if len(m.text) > 1 {
		m.text = m.text[1:]
	}
	return text
}

// visitor makes a callback that records its arguments. If it can stop the visit, it sometimes does.
func (m *maker) visitor(t reflect.Type) any {
	f, seen := recorder(t, 1+m.r.IntN(8))
	m.effects = append(m.effects, seen)
	return f.Interface()
}

// value makes a value of another subject by a few random calls.
func (m *maker) value(t reflect.Type) (arg any, shown string) {
	s := subjects[t]
	if s == nil {
		panic(fmt.Sprintf("no way to make a %v: register its subject, or skip the method", t))
	}
	v := reflect.New(t.Elem())
	var calls []string
	if m.depth == 0 {
		for _, st := range pickSteps(m.r, s.menu(), m.r.IntN(5)) {
			if slices.Contains(s.spoils, st.path) {
				continue
			}
			call, _ := s.apply(v, st, m.depth+1)
			calls = append(calls, call)
		}
	}
	m.effects = append(m.effects, func() string { return describe(v, false) })
	return v.Interface(), "{" + strings.Join(calls, "; ") + "}"
}
