package avro

// Cut splits src after the one binary value that it begins with.
func (s *Schema) Cut(src []byte) (value, rest []byte, err error) {
	in := input{rest: src}
	in.skip(s)
	return src[:len(src)-len(in.rest)], in.rest, in.err
}
