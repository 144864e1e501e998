package exchange

import (
	"bytes"
	"fmt"

	"github.com/brisk/brisk/internal/errs"
	"github.com/brisk/brisk/internal/mem"
	"github.com/brisk/brisk/internal/msgstate"
	"github.com/brisk/brisk/internal/wire/fields"
)

// An item takes some 56 bytes of memory however short its text, and each lookup passes over all of them.
// So a limit on size allows one item for so many of its bytes. A lowered one keeps the count of its default.
const (
	bytesPerField     = 32
	bytesPerPair      = 8 // a cookie or a query argument
	bytesPerFormValue = 32

	defaultBodyBytes = 4 << 20
	// shortHead is too short to hold too many of anything.
	shortHead = 4 << 10
)

// hasShortHead reports whether checkCounts has nothing to find. Not every transport has the raw lines.
func hasShortHead(h *fields.RequestHeader) bool {
	return len(h.Raw) > 0 && len(h.Raw)+len(h.Target) <= shortHead
}

// checkCounts refuses a head that has too many fields, cookies or query arguments.
func (cfg *Config) checkCounts(h *fields.RequestHeader) error {
	size, cookies := max(cfg.MaxHeaderBytes, msgstate.MaxRequestHead), len(h.Cookies())
	for i := range h.Fields.All {
		if f := &h.Fields.All[i]; f.Kind == fields.Cookie {
			cookies += countItems(f.Value, ";")
		}
	}
	switch _, query, _ := bytes.Cut(h.Target, []byte("?")); {
	case len(h.Fields.All) > size/bytesPerField:
		return tooMany(size/bytesPerField, "fields")
	case cookies > size/bytesPerPair:
		return tooMany(size/bytesPerPair, "cookies")
	case countItems(query, "&") > size/bytesPerPair:
		return tooMany(size/bytesPerPair, "query arguments")
	}
	return nil
}

func countItems(list []byte, separator string) int { return 1 + bytes.Count(list, []byte(separator)) }

func tooMany(limit int, what string) error {
	return errs.NewSmallBuffer(fmt.Errorf("%w of %d %s", errs.SmallBuffer, limit, what))
}

// checkFormValues refuses a urlencoded body that has too many values for its limit on size.
func (x *Exchange) checkFormValues(maxBodyBytes int) error {
	body, limit := x.requestState.Body.Buffer, max(maxBodyBytes, defaultBodyBytes)/bytesPerFormValue
	if len(body) >= limit && fields.IsURLEncoded(mem.String(x.Request.Header.ContentType())) && countItems(body, "&") > limit {
		return errs.BodyTooLarge
	}
	return nil
}
