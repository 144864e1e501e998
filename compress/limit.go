package compress

import (
	"github.com/brisk/brisk/internal/codec"
	"github.com/brisk/brisk/internal/errs"
)

// DefaultMaxDecompressedSize is the most output, 256 MB, of a decompressing function that takes no limit.
const DefaultMaxDecompressedSize = codec.DefaultLimit

// ErrBodyTooLarge reports output beyond the limit. It is the same value as brisk.ErrBodyTooLarge.
var ErrBodyTooLarge = errs.BodyTooLarge
