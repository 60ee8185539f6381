package wire

import "encoding/binary"

// CheckStatement returns the index after the statement at b[i], or -1 if the
// bytes there are not one.
func CheckStatement(b []byte, i int) int {
	for range 4 {
		if i = checkTerm(b, i, 0); i < 0 {
			return -1
		}
	}
	if i >= len(b) || b[i] >= Timestamp<<1 {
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

// IsTriple reports whether b is the text of a triple term.
func IsTriple(b []byte) bool { return isTriple(b, 1) }

func isTriple(b []byte, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	i := 0
	for range 3 {
		if i = checkTerm(b, i, depth); i < 0 {
			return false
		}
	}
	return i == len(b)
}

func checkTerm(b []byte, i, depth int) int {
	if i >= len(b) {
		return -1
	}
	switch b[i] &^ Verbatim {
	case None:
		return i + 1
	case IRI, Blank, String:
		_, i = checkText(b, i+1)
		return i
	case Typed, Lang, Lang | LTR, Lang | RTL:
		if _, i = checkText(b, i+1); i >= 0 {
			_, i = checkText(b, i)
		}
		return i
	case Triple:
		if text, end := checkText(b, i+1); end >= 0 && isTriple(text, depth+1) {
			return end
		}
	}
	return -1
}

func checkText(b []byte, i int) ([]byte, int) {
	size, n := binary.Uvarint(b[i:])
	if n <= 0 || size > uint64(len(b)-i-n) {
		return nil, -1
	}
	end := i + n + int(size)
	return b[i+n : end], end
}
