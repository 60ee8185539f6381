package rfile

import "github.com/sheaf/sheaf/io/files/writable"

// decoder reads the fields of a block. Reading past its end sets bad and gives
// zeros, so callers check once after a series of fields.
type decoder struct {
	b        []byte
	bad      bool
	offset   int64   // of the block in its file, for errors
	numbered []Block // the blocks that an old index's next entries stand for
}

func (d *decoder) take(n int64) []byte {
	if uint64(n) > uint64(len(d.b)) {
		d.b, d.bad = nil, true
		return nil
	}
	taken := d.b[:n:n]
	d.b = d.b[n:]
	return taken
}

// fixed reads a signed big-endian number of n bytes.
func (d *decoder) fixed(n int64) int64 {
	b := d.take(n)
	if len(b) == 0 {
		return 0
	}
	return extend(int64(int8(b[0])), b[1:])
}

func extend(high int64, low []byte) int64 {
	for _, c := range low {
		high = high<<8 | int64(c)
	}
	return high
}

// count reads an int32 that cannot be negative.
func (d *decoder) count() int64 {
	n := d.fixed(4)
	d.bad = d.bad || n < 0
	return max(n, 0)
}

func (d *decoder) vlong() int64 {
	v, n := writable.ReadVLong(d.b)
	d.b, d.bad = d.b[n:], d.bad || n == 0
	return v
}

// bcNumber reads BCFile's own variable-length number, whose first byte gives
// its length and, for short ones, its high bits.
func (d *decoder) bcNumber() int64 {
	switch first := d.fixed(1); {
	case first >= -32:
		return first
	case first >= -72:
		return extend(first+52, d.take(1))
	case first >= -104:
		return extend(first+88, d.take(2))
	case first >= -120:
		return extend(first+112, d.take(3))
	default:
		return d.fixed(first + 129)
	}
}

// key reads a whole key, as indexes and an export's metadata hold them.
func (d *decoder) key() Cell {
	family, qualifier, visibility, end := d.vlong(), d.vlong(), d.vlong(), d.vlong()
	c := Cell{
		Row: d.take(family), Family: d.take(qualifier - family),
		Qualifier: d.take(visibility - qualifier), Visibility: d.take(end - visibility),
		Timestamp: d.vlong(),
	}
	d.take(1) // whether it is a delete
	return c
}
