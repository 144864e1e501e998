package http2

import "encoding/binary"

// codeLengths holds the bits in the code of each byte, and of the end-of-string symbol.
// The code is canonical, so they determine it (RFC 7541, appendix B).
var codeLengths = [257]uint8{
	13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28,
	28, 28, 28, 28, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 28,
	6, 10, 10, 12, 13, 6, 8, 11, 10, 10, 8, 11, 8, 6, 6, 6,
	5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 8, 15, 6, 12, 10,
	13, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7,
	7, 7, 7, 7, 7, 7, 7, 7, 8, 7, 8, 13, 19, 13, 14, 6,
	15, 5, 6, 5, 6, 5, 6, 6, 6, 5, 7, 7, 6, 6, 6, 5,
	6, 7, 6, 5, 5, 6, 7, 7, 7, 7, 7, 15, 11, 14, 13, 28,
	20, 22, 20, 20, 22, 22, 22, 23, 22, 23, 23, 23, 23, 23, 24, 23,
	24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23, 23, 24,
	22, 21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23,
	21, 21, 22, 21, 23, 22, 23, 23, 20, 22, 22, 22, 23, 22, 22, 23,
	26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25,
	19, 21, 26, 27, 27, 26, 27, 24, 21, 21, 26, 26, 28, 27, 27, 27,
	20, 24, 20, 21, 22, 21, 21, 23, 22, 22, 25, 25, 24, 24, 26, 23,
	26, 27, 26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26,
	30,
}

const (
	endOfString = 256
	longestCode = 30
	peekBits    = 12
)

// A step is what the next peekBits bits decode to: two bytes, one, or none if its code is longer.
type step struct {
	first, second byte
	count, bits   uint8
}

type huffmanTables struct {
	codes   [257]uint32
	steps   [1 << peekBits]step
	symbols [257]uint16 // in the order of their codes
	lengths [longestCode + 1]struct{ firstCode, firstSymbol, count uint32 }
}

var huffman = newHuffmanTables()

func newHuffmanTables() (t huffmanTables) {
	var code, n uint32
	for length := range t.lengths {
		group := &t.lengths[length]
		code <<= 1
		group.firstCode, group.firstSymbol = code, n
		for symbol, own := range codeLengths {
			if int(own) == length {
				t.codes[symbol], t.symbols[n] = code, uint16(symbol)
				code, n, group.count = code+1, n+1, group.count+1
			}
		}
	}
	short := t.symbols[:t.lengths[peekBits+1].firstSymbol]
	for _, a := range short {
		t.fill(t.codes[a], step{first: byte(a), count: 1, bits: codeLengths[a]})
		for _, b := range short {
			if bits := codeLengths[a] + codeLengths[b]; bits <= peekBits {
				t.fill(t.codes[a]<<codeLengths[b]|t.codes[b], step{byte(a), byte(b), 2, bits})
			}
		}
	}
	return t
}

func (t *huffmanTables) fill(prefix uint32, s step) {
	spare := peekBits - s.bits
	for i := range uint32(1) << spare {
		t.steps[prefix<<spare|i] = s
	}
}

// longSymbol decodes the code of more than peekBits bits at the top of window.
func (t *huffmanTables) longSymbol(window uint64) (symbol uint16, bits int) {
	for bits = peekBits + 1; ; bits++ {
		if group := &t.lengths[bits]; uint32(window>>(64-bits))-group.firstCode < group.count {
			return t.symbols[group.firstSymbol+uint32(window>>(64-bits))-group.firstCode], bits
		}
	}
}

// maxHuffmanText is the room that decoding n bytes needs: the shortest code has five bits, and a step writes two bytes.
func maxHuffmanText(n int) int { return n*8/5 + 2 }

// decodeHuffman writes the text of src to dst, which has maxHuffmanText bytes, and returns its size (RFC 7541, 5.2).
func decodeHuffman(dst, src []byte) (n int, ok bool) {
	var window uint64 // the next bits, from the top
	for have := 0; ; {
		if have < longestCode {
			if len(src) >= 4 {
				window |= uint64(binary.BigEndian.Uint32(src)) << ((32 - have) & 63)
				have, src = have+32, src[4:]
			} else {
				for _, b := range src {
					window |= uint64(b) << ((56 - have) & 63)
					have += 8
				}
				src = nil
			}
		}
		s := huffman.steps[window>>(64-peekBits)]
		bits := int(s.bits)
		if bits > have || bits == 0 { // the end of the input, or a long code
			symbol := uint16(s.first)
			bits = int(codeLengths[symbol])
			if s.count == 0 {
				symbol, bits = huffman.longSymbol(window)
			}
			if bits > have { // what is left must be padding: up to seven ones
				return n, have < 8 && window == ^(^uint64(0)>>have)
			}
			if symbol == endOfString {
				return n, false
			}
			s.first, s.count = byte(symbol), 1
		}
		dst[n+1], dst[n] = s.second, s.first
		n, have, window = n+int(s.count), have-bits, window<<(bits&63)
	}
}

func huffmanSize(s string) int {
	bits := 7
	for i := range len(s) {
		bits += int(codeLengths[s[i]])
	}
	return bits / 8
}

func appendHuffman(dst []byte, s string) []byte {
	var pending uint64 // its low have bits
	have := 0
	for i := range len(s) {
		bits := codeLengths[s[i]]
		pending = pending<<(bits&63) | uint64(huffman.codes[s[i]])
		have += int(bits)
		if have >= 32 {
			have -= 32
			dst = binary.BigEndian.AppendUint32(dst, uint32(pending>>(have&63)))
		}
	}
	for ; have >= 8; have -= 8 {
		dst = append(dst, byte(pending>>(have-8)))
	}
	if have > 0 {
		dst = append(dst, byte(pending<<(8-have))|0xff>>have)
	}
	return dst
}
