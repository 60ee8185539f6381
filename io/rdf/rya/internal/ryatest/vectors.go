// Package ryatest gives tests the results recorded from Apache Rya, and seeded
// statements that are awkward to store.
package ryatest

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// Hex is bytes that JSON holds in hexadecimal.
type Hex []byte

// UnmarshalText decodes the digits.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(Hex{}, text)
	return err
}

// A Vector is what Rya wrote and read back for one statement.
type Vector struct {
	ID, NQuad string
	// Outcome is exact, changed, corrupt or rejected.
	Outcome string
	Meta    struct {
		Qualifier, Visibility *string
		Value                 *Hex `json:"value_hex"`
		Timestamp             *int64
	}
	// Rows are by "plain" or "hashed", then by layout.
	Rows     map[string]map[string]Hex
	Cell     struct{ CF Hex }
	ReadBack map[string]struct{ NQuad string } `json:"read_back"`
	Writable Hex
	// Index holds, by table, a list of cells: row, cf, cq, cv and value.
	Index map[string]json.RawMessage
}

// A Pattern is the scan that Rya chose for a triple pattern.
type Pattern struct {
	ID            string
	S, P, O       json.RawMessage // null, a term, or two terms
	Plain, Hashed *struct {
		Table      string
		Start, End Hex
	}
}

// Path returns the path of a file in the rya package's testdata.
func Path(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "..", "..", "testdata", name)
}

// Recorded returns the vectors and the patterns.
func Recorded(t testing.TB) ([]Vector, []Pattern) {
	t.Helper()
	data, err := os.ReadFile(Path("rya.json"))
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Vectors  []Vector
		Patterns []Pattern
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	return file.Vectors, file.Patterns
}

// Statement returns the vector's input, with its metadata.
func (v *Vector) Statement(t testing.TB) term.Statement {
	t.Helper()
	s := Quad(t, v.NQuad)
	if m := v.Meta.Qualifier; m != nil {
		s.Qualifier = *m
	}
	if m := v.Meta.Visibility; m != nil {
		s.Visibility = *m
		s.Mark(term.FieldVisibility)
	}
	if m := v.Meta.Value; m != nil {
		s.Value = string(*m)
		s.Mark(term.FieldValue)
	}
	if m := v.Meta.Timestamp; m != nil {
		s.Timestamp = *m
		s.Mark(term.FieldTimestamp)
	}
	return s
}

// Quad parses one line of N-Quads whose terms are separated by single spaces. A
// lone surrogate, which UTF-8 cannot hold, becomes "?" as it does in Java.
func Quad(t testing.TB, line string) term.Statement {
	t.Helper()
	line = strings.ReplaceAll(strings.TrimSuffix(line, " ."), `\uD800`, "?")
	parts := strings.SplitN(line, " ", 3)
	s := term.Statement{Subject: Term(t, parts[0]), Predicate: Term(t, parts[1])}
	object := parts[2]
	if i := strings.LastIndexByte(object, ' '); i > strings.LastIndexByte(object, '"') {
		object, s.Graph = object[:i], Term(t, object[i+1:])
	}
	s.Object = Term(t, object)
	return s
}

// Term parses a term in N-Triples.
func Term(t testing.TB, text string) term.Term {
	t.Helper()
	if text == `"x"@abcdefghi` { // a vector that RDF 1.2 does not allow in files
		return term.Lang("x", "abcdefghi")
	}
	parsed, err := term.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}
