package wire

import "encoding/binary"

// CheckStatement returns the index after the statement at b[i], or -1 if the
// bytes there are not one.
func CheckStatement(b []byte, i int) int {
	if i = checkTerms(b, i, 4); i < 0 || i >= len(b) || b[i] >= Timestamp<<1 {
		return -1
	}
	fields := b[i]
	i++
	for bit := byte(Qualifier); bit <= Value; bit <<= 1 {
		if fields&bit != 0 {
			if _, i = checkText(b, i); i < 0 {
				return -1
			}
		}
	}
	if fields&Timestamp != 0 {
		_, n := binary.Varint(b[i:])
		if n <= 0 {
			return -1
		}
		i += n
	}
	return i
}

// IsTriple reports whether b is exactly three terms.
func IsTriple(b []byte) bool { return checkTerms(b, 0, 3) == len(b) }

func checkTerms(b []byte, i, left int) int {
	for ; left > 0; left-- {
		if i < 0 || i >= len(b) {
			return -1
		}
		switch b[i] &^ Verbatim {
		case None:
			i++
		case Triple:
			i++
			left += 3
		case IRI, Blank, String:
			_, i = checkText(b, i+1)
		case Typed, Lang, Lang | LTR, Lang | RTL:
			if _, i = checkText(b, i+1); i >= 0 {
				_, i = checkText(b, i)
			}
		default:
			return -1
		}
	}
	return i
}

func checkText(b []byte, i int) ([]byte, int) {
	size, n := binary.Uvarint(b[i:])
	if n <= 0 || size > uint64(len(b)-i-n) {
		return nil, -1
	}
	end := i + n + int(size)
	return b[i+n : end], end
}
