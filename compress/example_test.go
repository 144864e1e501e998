package compress_test

import (
	"fmt"

	"github.com/brisk/brisk/compress"
)

func Example() {
	packed := compress.AppendGzipBytes(nil, []byte("hello, hello, hello"))
	plain, err := compress.AppendGunzipBytes(nil, packed)
	fmt.Println(string(plain), err)
	// Output: hello, hello, hello <nil>
}

func ExampleAppendUnzstdBytesWithLimit() {
	packed := compress.AppendZstdBytes(nil, make([]byte, 1<<20))
	_, err := compress.AppendUnzstdBytesWithLimit(nil, packed, 4096)
	fmt.Println(err == compress.ErrBodyTooLarge)
	// Output: true
}
