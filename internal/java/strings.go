package java

import "cmp"

// CompareStrings orders UTF-8 strings as Java does. That differs from byte order
// only in that U+E000 to U+FFFF, whose first bytes are EE and EF, follow the
// characters that need a surrogate pair.
func CompareStrings(a, b string) int {
	if a == b {
		return 0
	}
	rank := func(c byte) int {
		if c == 0xee || c == 0xef {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
}
