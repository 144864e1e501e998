package bytesconv

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCookieDatesAreReadAsByBrowsers(t *testing.T) {
	for text, want := range map[string]string{
		"Mon, 03-Nov-42 10:00:00 GMT":             "2042-11-03 10:00:00",
		"Thursday, 01-Jan-70 00:00:01 GMT":        "1970-01-01 00:00:01",
		"Sun, 31 dec 69 1:2:3 PST":                "2069-12-31 01:02:03",
		"Wed Apr 15 2037 21:01:22 GMT-0400 (EDT)": "2037-04-15 21:01:22",
		"2037 APRIL 15th 21:01:22.5":              "2037-04-15 21:01:22",
		"29 Feb 2040 00:00:00":                    "2040-02-29 00:00:00",

		"": "", "0": "", "29 Feb 2041 00:00:00": "", "0 Feb 2041 00:00:00": "", "1 Jan 1600 00:00:00": "", "1 Jan 2040": "",
		"1 Jan 2040 24:00:00": "", "1 Jan 2040 00:60:00": "", "1 Jan 2040 00:00:000": "", "1 Jan 20400 00:00:00": "", "1 Ja 2040 00:00:00": "",
	} {
		got := ""
		if date, err := ParseCookieDate([]byte(text)); err == nil {
			got = date.UTC().Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}

func TestCookieDatesAreReadInEveryUsualLayout(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		want := time.Unix(r.Int64N(99*365*86400), 0).UTC()
		for _, layout := range []string{dateLayout, time.RFC850, time.ANSIC, time.UnixDate, time.RFC1123Z, "Mon, 02-Jan-2006 15:04:05 MST"} {
			if got, err := ParseCookieDate([]byte(want.Format(layout))); err != nil || !got.Equal(want) {
				t.Fatalf("%q is read as %v, %v", want.Format(layout), got, err)
			}
		}
	}
}

func FuzzCookieDate(f *testing.F) {
	f.Add([]byte("Mon, 03-Nov-42 10:00:00 GMT"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if date, err := ParseCookieDate(text); err == nil {
			if again, err := ParseCookieDate(AppendHTTPDate(nil, date)); err != nil || !again.Equal(date) {
				t.Errorf("%q is %v, which is read back as %v, %v", text, date, again, err)
			}
		}
	})
}
