package cache

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

// randomDirectives returns members that are valid in Cache-Control and in a dictionary, and what they mean.
func randomDirectives(r *rand.Rand) (members []string, want directives) {
	for _, i := range r.Perm(len(directiveNames))[:1+r.IntN(5)] {
		known := directiveNames[i]
		want.present |= known.directive
		if argument := want.argument(known.directive); argument != nil {
			seconds := r.Int64N(1 << (1 + r.IntN(40)))
			*argument = time.Duration(min(seconds, 1<<31)) * time.Second
			known.name += fmt.Sprint("=", seconds)
		}
		members = append(members, known.name, pick(r, "other", `x="max-age=1, no-store"`, `x="\", private"`, "x=private"))
	}
	return members, want
}

func TestDirectivesMeanTheSameHoweverTheyAreWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		members, want := randomDirectives(r)
		line := strings.Join(members, pick(r, ",", ", ", " ,\t"))
		targeted, ok := parseTargeted(line + pick(r, "", ";a;b=1.5", `, list=(a "b" 1);q=?1`, ", bytes=:aGk=:"))
		equal(t, line+" is a dictionary", ok, true)
		equal(t, "targeted "+line, targeted, want)

		var whole, byLine directives
		whole.parse(",," + strings.ToUpper(line))
		for _, member := range members {
			byLine.parse(member)
		}
		equal(t, line, whole, want)
		equal(t, "the lines of "+line, byLine, want)
	}
}

func TestOddDirectives(t *testing.T) {
	for line, want := range map[string]directives{
		`max-age="5"`:          {present: maxAge, maxAge: 5 * time.Second},
		"max-age=5, max-age=9": {present: maxAge, maxAge: 5 * time.Second},
		"max-age=-5":           {present: maxAge},
		"max-age =5":           {present: maxAge},
		"max-stale":            {present: maxStale, maxStale: forever},
		`x="a\b, private`:      {present: noStore},
		"public; private":      {present: public | private},
	} {
		var got directives
		got.parse(line)
		equal(t, line, got, want)
	}
	for line, want := range map[string]directive{`max-age="5"`: 0, "max-age=-5": 0, "max-age=1.5": 0, "no-store=?0": 0, "no-store=?0, no-store": noStore, `private="a"`: private} {
		got, ok := parseTargeted(line)
		equal(t, "targeted "+line, ok && got.present == want, true)
	}
	for _, line := range []string{"", "a,", "a,,b", "Max-Age=5", "max-age =5", "max-age=", `a="open`, "a=(b", "a=1234567890123456", "a b", "a=é"} {
		if _, ok := parseTargeted(line); ok {
			t.Errorf("%q passed for a dictionary", line)
		}
	}
}

func (d *directives) checkTimes(t *testing.T) {
	for _, known := range directiveNames {
		if argument := d.argument(known.directive); argument != nil && (*argument < 0 || *argument > forever || *argument > 0 && !d.has(known.directive)) {
			t.Errorf("%s is %v in %+v", known.name, *argument, d)
		}
	}
}

func FuzzCacheControl(f *testing.F) {
	for _, seed := range []string{"max-age=99999999999999999999", `a="b\", c", s-maxage="1"`, `a="\`, "=,;"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var d directives
		d.parse(line + ", private")
		d.checkTimes(t)
		equal(t, "nothing hides private", d.has(private|noStore), true)
	})
}

func FuzzTargeted(f *testing.F) {
	for _, seed := range []string{"max-age=5;a=b, c=(1 2)", `a="\\", s-maxage=999999999999999`, "a=:x:, b=?1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if d, ok := parseTargeted(line); ok {
			d.checkTimes(t)
			longer, ok := parseTargeted(line + ", private")
			equal(t, "a member can be added", ok && longer.present == d.present|private, true)
		}
	})
}

func FuzzPolicy(f *testing.F) {
	f.Add("max-age=5", "3", tenHoursAgo, inAMinute)
	f.Add("public", "99999999999,1", "Mon, 01 Jan 0001 00:00:00 GMT", "Fri, 31 Dec 9999 23:59:59 GMT")
	f.Fuzz(func(t *testing.T, control, age, date, expires string) {
		var list fields.List
		for name, value := range map[string]string{"Cache-Control": control, "Age": age, "Date": date, "Expires": expires, "Last-Modified": expires} {
			list.Append(fields.Other, []byte(name), []byte(value))
		}
		if p, ok := readPolicy(list.All, 200, time.Hour, time.Second); ok && (p.lifetime < 0 || p.lifetime > forever || p.born > time.Hour-time.Second || p.has(private|noStore)) {
			t.Errorf("stored with %+v", p)
		}
	})
}

func FuzzVary(f *testing.F) {
	for _, seed := range []string{"Accept, accept,,X-A", "a, *", "a b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		names, ok := parseVary(value)
		again, _ := parseVary(strings.ToUpper(strings.Join(names, " , ")))
		if ok && (len(names) > maxVary || slices.Contains(names, "*") || !slices.Equal(names, again)) {
			t.Errorf("got %q, and then %q", names, again)
		}
	})
}

func variantOf(names []string, lines ...string) string {
	return string(appendVariant(nil, msgstate.RequestHeadOf(&newCtx("GET", "/", lines...).Request.Header), names))
}

func TestVariantsAreEqualOnlyForEqualFields(t *testing.T) {
	r, seen := rand.New(rand.NewPCG(3, 4)), map[string]string{}
	for range 2000 {
		var lines []string
		for _, name := range []string{"A", "B", "X-Host"} {
			if r.IntN(3) > 0 {
				lines = append(lines, name+": "+pick(r, "", "a", "A", "a,a", "X-Host:a")+pick(r, "", "a"))
			}
		}
		names, _ := parseVary(pick(r, "a,b", "B, A", ",b,a,b"))
		variant, text := variantOf(names, append(lines, "Other: "+pick(r, "1", "2"))...), strings.Join(lines, "|")
		for key, value := range map[string]string{"variant " + variant: text, "fields " + text: variant} {
			if earlier, ok := seen[key]; ok && earlier != value {
				t.Fatalf("%q goes with %q and %q", key, earlier, value)
			}
			seen[key] = value
		}
	}
}

func FuzzVariant(f *testing.F) {
	f.Add("gzip , BR,", "for=a;host=b, proto=c")
	f.Fuzz(func(t *testing.T, codings, forwarded string) {
		names := []string{"accept-encoding"}
		folded := string(foldList([]byte(codings)))
		equal(t, "folded twice", string(foldList([]byte(folded))), folded)
		equal(t, "the variant of another client", variantOf(names, "Accept-Encoding: "+codings, "Forwarded: for=a;"+forwarded),
			variantOf(names, "Accept-Encoding: "+codings, "Forwarded: for=b;"+forwarded))
	})
}

func FuzzPurgeURL(f *testing.F) {
	for _, seed := range []string{"HTTPS://Example.test:443?a#b", "http://[::1]:8080//a", "http://a@b/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, url string) {
		key, err := parseKey(url)
		if err == nil && (!strings.HasPrefix(key, "http") || strings.Count(key, "/") < 3 || strings.Contains(key, "#")) {
			t.Errorf("the key is %q", key)
		}
	})
}
