package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// FromText appends the binary encoding of a field of a delimited file. A union
// takes the first branch that holds the text. Records, arrays and maps are
// spelt in JSON.
func (s *Schema) FromText(dst, text []byte) ([]byte, error) {
	branches := s.Branches
	if s.Type != Union {
		branches = []*Schema{s}
	}
	var nested bool
	for i, branch := range branches {
		var v Scalar
		if branch.scalarFromText(text, &v) {
			if s.Type == Union {
				dst = binary.AppendVarint(dst, int64(i))
			}
			return v.AppendBinary(dst), nil
		}
		nested = nested || branch.Type == Record || branch.Type == Array || branch.Type == Map
	}
	if nested {
		if v, err := new(jsondoc.Doc).Parse(text, jsondoc.Strict); err == nil {
			return s.FromJSON(dst, v)
		}
	}
	if !utf8.Valid(text) {
		return dst, fmt.Errorf("%.40q is not UTF-8; save the file as UTF-8", text)
	}
	return dst, fmt.Errorf("expected %s, found %.40q", s.wanted(), text)
}

// wholeNumber reads 29, 29.0 or 2.9E+01. It refuses 1.000, which may be a
// thousand, and 1.23457E+11, which is how a spreadsheet rounds a long number.
func wholeNumber(text []byte) (int64, bool) {
	if n, ok := jsondoc.ParseInt(text); ok {
		return n, !bytes.HasSuffix(text, []byte(".000"))
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return int64(f), err == nil && bytes.ContainsAny(text, "eE") && f == math.Trunc(f) && math.Abs(f) < 1e11
}

func (s *Schema) scalarFromText(text []byte, out *Scalar) (ok bool) {
	switch out.Type = s.Type; s.Type {
	case String:
		out.Bytes = text
		return utf8.Valid(text)
	case Bytes, Fixed:
		out.Bytes = text
		return s.Type == Bytes || len(text) == s.Size
	case Int, Long:
		out.Int, ok = wholeNumber(bytes.TrimSpace(text))
		return ok && (s.Type == Long || out.Int == int64(int32(out.Int)))
	case Float, Double:
		bits := 64
		if s.Type == Float {
			bits = 32
		}
		var err error
		out.Float, err = strconv.ParseFloat(string(bytes.TrimSpace(text)), bits)
		return err == nil
	case Boolean:
		text = bytes.TrimSpace(text)
		if bytes.EqualFold(text, []byte("true")) {
			out.Int = 1
		}
		return out.Int == 1 || bytes.EqualFold(text, []byte("false"))
	case Enum:
		i, ok := s.index[string(text)]
		out.Int = int64(i)
		return ok
	default:
		return false
	}
}
