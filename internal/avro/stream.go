package avro

// CutJSON is AppendJSON for the first of several values in src, as a container
// file's block holds them. It also returns the bytes after that value.
func (s *Schema) CutJSON(dst, src []byte) (json, rest []byte, err error) {
	in := input{rest: src}
	dst = in.json(dst, s)
	return dst, in.rest, in.err
}
