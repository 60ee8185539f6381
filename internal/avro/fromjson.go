package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// ValueError is a JSON value that does not fit its schema.
type ValueError struct {
	Path  string        // such as "tracks[2].title"; empty for the whole value
	At    jsondoc.Value // valid until its Doc parses again
	Cause string
}

func (e *ValueError) Error() string {
	if e.Path == "" {
		return e.Cause
	}
	return e.Path + ": " + e.Cause
}

func valueError(v jsondoc.Value, format string, args ...any) error {
	return &ValueError{At: v, Cause: fmt.Sprintf(format, args...)}
}

// within puts a step in front of the path of a *ValueError.
func within(step string, err error) error {
	if e, ok := errors.AsType[*ValueError](err); ok {
		if e.Path != "" && e.Path[0] != '[' {
			step += "."
		}
		e.Path = step + e.Path
	}
	return err
}

// FromJSON appends the binary encoding of a plain JSON value. A union's value
// is bare, and takes the first branch that holds it, or is wrapped as
// {"branch": value}. A record's absent fields take their defaults, and unknown
// fields are errors. The error is a *ValueError.
func (s *Schema) FromJSON(dst []byte, v jsondoc.Value) ([]byte, error) {
	return s.fromJSON(dst, v, 0)
}

func (s *Schema) fromJSON(dst []byte, v jsondoc.Value, depth int) (_ []byte, err error) {
	switch {
	case depth > maxDepth: // only a default that holds itself gets here
		return dst, valueError(v, "%v", errDeep)
	case s.Type == Union:
		i, inner := s.branchFor(v)
		if i < 0 {
			return dst, s.mismatch(v)
		}
		return s.Branches[i].fromJSON(binary.AppendVarint(dst, int64(i)), inner, depth)
	case s.Type == Record && v.Kind() == jsondoc.Object:
		return s.recordFromJSON(dst, v, depth+1)
	case s.Type == Array && v.Kind() == jsondoc.Array:
		dst = appendCount(dst, v.Len())
		for i, item := range v.Items() {
			if dst, err = s.Items.fromJSON(dst, item, depth+1); err != nil {
				return dst, within("["+strconv.Itoa(i)+"]", err)
			}
		}
		return append(dst, 0), nil
	case s.Type == Map && v.Kind() == jsondoc.Object:
		dst = appendCount(dst, v.Len())
		for key, item := range v.Members() {
			if dst, err = s.Items.fromJSON(appendBytes(dst, key.Bytes()), item, depth+1); err != nil {
				return dst, within(key.Text(), err)
			}
		}
		return append(dst, 0), nil
	}
	var scalar Scalar
	if !s.scalarFromJSON(v, &scalar) {
		return dst, s.mismatch(v)
	}
	return scalar.AppendBinary(dst), nil
}

func appendCount(dst []byte, n int) []byte {
	if n == 0 {
		return dst
	}
	return binary.AppendVarint(dst, int64(n))
}

func (s *Schema) mismatch(v jsondoc.Value) error {
	return valueError(v, "expected %s, found %s", s.wanted(), v.Describe())
}

// wanted says which values s holds.
func (s *Schema) wanted() string {
	switch s.Type {
	case Enum:
		return "one of " + strings.Join(s.Symbols, ", ")
	case Int:
		return "an int (a whole number of 32 bits)"
	case Long:
		return "a long (a whole number of 64 bits)"
	case Bytes:
		return "bytes (a string of the code points 0 to 255)"
	case Fixed:
		return fmt.Sprintf("%d bytes (a string of the code points 0 to 255)", s.Size)
	case Record, Map:
		return "an object"
	case Array:
		return "an array"
	case Union, Null:
		return s.Label()
	default:
		return "a " + s.Label()
	}
}

func (s *Schema) scalarFromJSON(v jsondoc.Value, out *Scalar) (ok bool) {
	kind, text := v.Kind(), v.Bytes()
	out.Type = s.Type
	switch s.Type {
	case Null:
		return kind == jsondoc.Null
	case Boolean:
		return kind == jsondoc.Bool && s.scalarFromText(text, out)
	case Int, Long:
		out.Int, ok = v.Int()
		return ok && (s.Type == Long || out.Int == int64(int32(out.Int)))
	case Float, Double:
		special := string(text) == "NaN" || string(text) == "Infinity" || string(text) == "-Infinity"
		return (kind == jsondoc.Number || special) && s.scalarFromText(text, out)
	case String, Enum:
		return kind == jsondoc.String && s.scalarFromText(text, out)
	case Bytes, Fixed:
		out.Bytes, ok = BytesFromJSON(nil, v)
		return ok && (s.Type == Bytes || len(out.Bytes) == s.Size)
	default:
		return false
	}
}

// BytesFromJSON appends the bytes that v spells, if it spells any.
func BytesFromJSON(dst []byte, v jsondoc.Value) ([]byte, bool) {
	for _, r := range string(v.Bytes()) {
		if r > math.MaxUint8 {
			return dst, false
		}
		dst = append(dst, byte(r))
	}
	return dst, v.Kind() == jsondoc.String
}

// branchFor picks a union's branch by the outermost level of v alone, so that
// nested unions take linear time. It returns -1 if none comes close.
func (s *Schema) branchFor(v jsondoc.Value) (int, jsondoc.Value) {
	nearest, fewest := -1, math.MaxInt
	for i, branch := range s.Branches {
		faults := branch.faults(v)
		if faults == 0 {
			return i, v
		}
		if faults < fewest {
			nearest, fewest = i, faults
		}
	}
	if v.Kind() == jsondoc.Object && v.Len() == 1 {
		for i, branch := range s.Branches {
			if inner, ok := v.Get(branch.Label()); ok {
				return i, inner
			}
		}
	}
	return nearest, v
}

// faults measures how badly the outermost level of v fits s.
func (s *Schema) faults(v jsondoc.Value) int {
	switch kind := v.Kind(); {
	case s.Type == Record && kind == jsondoc.Object:
		return s.recordFaults(v)
	case s.Type == Map && kind == jsondoc.Object, s.Type == Array && kind == jsondoc.Array:
		return 0
	case s.Type == Enum && kind == jsondoc.String && !s.scalarFromJSON(v, new(Scalar)):
		return 1
	}
	var scalar Scalar
	if !s.scalarFromJSON(v, &scalar) {
		return math.MaxInt
	}
	if s.Type == Float { // a later double is better than rounding
		exact, _ := strconv.ParseFloat(v.Text(), 64)
		shown, _ := strconv.ParseFloat(strconv.FormatFloat(scalar.Float, 'g', -1, 32), 64)
		if exact != shown {
			return 1
		}
	}
	return 0
}

// recordFaults counts the unknown members and the missing fields.
func (s *Schema) recordFaults(v jsondoc.Value) int {
	unknown, missing := 0, 0
	for i := range s.Fields {
		if !s.Fields[i].optional() {
			missing++
		}
	}
	for key := range v.Members() {
		if i, known := s.index[string(key.Bytes())]; !known {
			unknown++
		} else if !s.Fields[i].optional() {
			missing--
		}
	}
	return unknown + max(missing, 0)
}

// nullBranch returns the position of null in a union, or -1.
func (s *Schema) nullBranch() int {
	for i, branch := range s.Branches {
		if branch.Type == Null {
			return i
		}
	}
	return -1
}

// optional reports whether JSON may leave the field out.
func (f *Field) optional() bool { return f.hasDefault || f.Schema.nullBranch() >= 0 }

func (s *Schema) recordFromJSON(dst []byte, v jsondoc.Value, depth int) (_ []byte, err error) {
	given := append(make([]jsondoc.Value, 0, 16), make([]jsondoc.Value, len(s.Fields))...)
	next := 0 // members mostly come in the schema's order
	for key, value := range v.Members() {
		i, known := next, next < len(s.Fields) && s.Fields[next].Name == string(key.Bytes())
		if !known {
			i, known = s.index[string(key.Bytes())]
		}
		switch {
		case !known:
			return dst, within(key.Text(), valueError(key, "unknown field; the fields are %s", s.fieldNames()))
		case given[i] != jsondoc.Value{}:
			return dst, within(key.Text(), valueError(key, "the field is given twice"))
		}
		given[i], next = value, i+1
	}
	for i := range s.Fields {
		switch f := &s.Fields[i]; {
		case given[i] != jsondoc.Value{}:
			dst, err = f.Schema.fromJSON(dst, given[i], depth)
		case f.hasDefault:
			dst, err = f.Schema.fromJSON(dst, f.defaultValue, depth)
		case f.optional():
			dst = binary.AppendVarint(dst, int64(f.Schema.nullBranch()))
		default:
			err = valueError(v, "the field is missing")
		}
		if err != nil {
			return dst, within(s.Fields[i].Name, err)
		}
	}
	return dst, nil
}

func (s *Schema) fieldNames() string {
	names := make([]string, len(s.Fields))
	for i := range s.Fields {
		names[i] = s.Fields[i].Name
	}
	return strings.Join(names, ", ")
}
