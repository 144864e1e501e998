package message

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
)

func showPairs(pairs func(func(key, value []byte) bool)) (text string) {
	for key, value := range pairs {
		text += fmt.Sprintf("<%s|%s>", key, value)
	}
	return text
}

func TestArgsAreDecodedAndEncoded(t *testing.T) {
	var a Args
	for _, c := range []struct{ query, pairs, written string }{
		{"a=1&b=x+y%21&a=2", "<a|1><b|x y!><a|2>", "a=1&b=x+y%21&a=2"},
		{"&&bare&empty=&=v&=&", "<bare|><empty|><|v>", "bare&empty=&=v"},
		{"a=b=c;d&%26=%zz%2", "<a|b=c;d><&|%zz%2>", "a=b%3Dc%3Bd&%26=%25zz%252"},
		{"", "", ""},
	} {
		a.Parse(c.query)
		wantText(t, c.query, showPairs(a.All()), c.pairs)
		var copied Args
		a.CopyTo(&copied)
		wantText(t, c.query+" written", copied.String(), c.written)
	}
}

func TestArgsAreEditedInOrder(t *testing.T) {
	var a Args
	a.Parse("b=2&a=9&c=3&a=1&b=1")
	held := a.Peek("c")
	a.SortKeys(bytes.Compare)
	wantText(t, "by key", a.String(), "a=9&a=1&b=2&b=1&c=3")
	a.Sort(bytes.Compare)
	wantText(t, "sorted", a.String(), "a=1&a=9&b=1&b=2&c=3")
	a.SetUint("a", 7)
	a.Del("b")
	a.SetNoValue("c")
	a.Add("d", "\r\n&")
	wantText(t, "edited", a.String(), "a=7&c&d=%0D%0A%26")
	wantText(t, "held", held, "3")
}

func TestPeekTellsEmptyFromAbsent(t *testing.T) {
	var parsed, set, copied Args
	parsed.Parse("&empty=&bare")
	set.Set("empty", "")
	set.AddNoValue("bare")
	set.CopyTo(&copied)
	for _, a := range []*Args{&parsed, &set, &copied} {
		if a.Peek("empty") == nil || a.Peek("bare") == nil || a.Peek("absent") != nil || a.PeekMulti("absent") != nil {
			t.Errorf("%s: empty %#v, bare %#v, absent %#v", a, a.Peek("empty"), a.Peek("bare"), a.Peek("absent"))
		}
	}
}

func TestArgsAreReadAsNumbers(t *testing.T) {
	var a Args
	a.Parse("n=42&f=1.5&bad=-1&empty=&on=Yes")
	got := fmt.Sprint(a.GetUintOrZero("n"), a.GetUintOrZero("bad"), a.GetUfloatOrZero("f"), a.GetUfloatOrZero("bad"), a.GetBool("on"), a.GetBool("n"))
	wantText(t, "values", got, "42 0 1.5 0 true false")
	if n, err := a.GetUint("empty"); n != -1 || !errors.Is(err, ErrNoArgValue) {
		t.Errorf("an empty value gives %d, %v", n, err)
	}
}

func TestArgsTakeTheirOwnBytes(t *testing.T) {
	var a Args
	a.Parse("k=1&inner=x%3D1%26y%3D2&k=2")
	for key := range a.All() {
		a.SetBytesKV(key, a.Peek("inner"))
		break
	}
	a.CopyTo(&a)
	a.ParseBytes(a.Peek("k"))
	wantText(t, "result", a.String(), "x=1&y=2")
}

func FuzzArgs(f *testing.F) {
	f.Add("a=1&b&=c&d=%zz+%41&&e==")
	f.Fuzz(func(t *testing.T, query string) {
		var first, second Args
		first.Parse(query)
		second.ParseBytes(first.QueryString())
		wantText(t, "after a round trip", showPairs(second.All()), showPairs(first.All()))
		for key, value := range first.All() {
			if cap(key) != len(key) || cap(value) != len(value) || value == nil {
				t.Errorf("%q=%#v is nil or has spare capacity", key, value)
			}
		}
	})
}
