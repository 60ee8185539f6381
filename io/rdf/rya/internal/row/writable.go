package row

import (
	"encoding/binary"
	"errors"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// WritableClass is the Java class whose bytes AppendWritable and DecodeWritable
// handle: five fields, then a timestamp, each after a byte that says if it is present.
//
//	spo row, context, qualifier, visibility, value:   00  |  01 int32(length) bytes
//	timestamp:                                        00  |  01 int64
const WritableClass = "org.apache.rya.mapreduce.RyaStatementWritable"

// AppendWritable appends s as a RyaStatementWritable.
//
// That form has no room for a Key's Original. A literal that Rya would respell
// takes the custom-datatype encoding instead, from which Rya and sheaf both read
// it unchanged. Blank nodes become Rya's IRIs for them. Triple terms and text
// directions are refused.
func (e *Encoder) AppendWritable(dst []byte, s *term.Statement) ([]byte, error) {
	k, err := e.Encode(s)
	if err != nil {
		return dst, err
	}
	if k.Original != "" {
		switch k.Original[0] & formMask {
		case formRespelled, formInt, formAnyURI:
			k.Object = Object{s.Object.Value, s.Object.Datatype, markCustom}
		case formIRI, formDirected, formTriple:
			return dst, errors.New("a RyaStatementWritable cannot hold a triple term, a text direction or a relative IRI")
		}
	}
	dst = append(dst, 1, 0, 0, 0, 0)
	start := len(dst)
	dst = k.AppendRow(dst, SPO, false)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	dst = appendField(dst, k.Context, true)
	dst = appendField(dst, s.Qualifier, true)
	dst = appendField(dst, s.Visibility, s.Has(term.FieldVisibility))
	dst = appendField(dst, s.Value, s.Has(term.FieldValue))
	if !s.Has(term.FieldTimestamp) {
		return append(dst, 0), nil
	}
	return binary.BigEndian.AppendUint64(append(dst, 1), uint64(s.Timestamp)), nil
}

func appendField(dst []byte, text string, present bool) []byte {
	if !present {
		return append(dst, 0)
	}
	return append(binary.BigEndian.AppendUint32(append(dst, 1), uint32(len(text))), text...)
}

// DecodeWritable sets s from the whole of data, a RyaStatementWritable with a
// plain or hashed row. s is valid until data changes or the decoder is used again.
func (d *Decoder) DecodeWritable(data []byte, s *term.Statement) error {
	var fields [5][]byte
	var present term.Fields
	for i, field := range [5]term.Fields{3: term.FieldVisibility, 4: term.FieldValue} {
		if len(data) > 0 && data[0] == 0 {
			data = data[1:]
			continue
		}
		if len(data) < 5 || uint64(binary.BigEndian.Uint32(data[1:])) > uint64(len(data)-5) {
			return corrupt("the RyaStatementWritable is cut short")
		}
		end := 5 + int(binary.BigEndian.Uint32(data[1:]))
		fields[i], data = data[5:end], data[end:]
		present |= field
	}
	s.Metadata = term.Metadata{Qualifier: borrow(fields[2]), Visibility: borrow(fields[3]), Value: borrow(fields[4])}
	switch {
	case len(data) == 9 && data[0] != 0:
		s.Timestamp = int64(binary.BigEndian.Uint64(data[1:]))
		present |= term.FieldTimestamp
	case len(data) != 1 || data[0] != 0:
		return corrupt("the RyaStatementWritable does not end with its timestamp")
	}
	s.Mark(present)
	k := Key{Context: borrow(fields[1])}
	if err := k.ParseRow(fields[0], SPO, IsHashed(fields[0], SPO)); err != nil {
		return err
	}
	return d.Decode(&k, s)
}
