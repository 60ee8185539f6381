package cell

import (
	"bytes"
	"errors"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/freetext"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func allCells(t testing.TB, s *term.Statement, put func(*Cell)) {
	var e Encoder
	if err := e.Load(s); err != nil {
		t.Fatal(err)
	}
	e.Core(false, put)
	e.FreeText(freetext.Standard, put)
	e.Temporal(put)
	e.Entity(put)
}

func TestCellsFitAndNeverClash(t *testing.T) {
	type identity struct {
		table          Table
		row, qualifier string
	}
	seen := map[identity]bool{}
	for _, s := range ryatest.Statements(1, 2000) {
		allCells(t, &s, func(c *Cell) {
			if err := table.CheckCell(c.Row, c.Qualifier, c.Timestamp, c.Value); err != nil {
				t.Fatalf("%s: %v", c.Table, err)
			}
			id := identity{c.Table, string(c.Row), string(c.Qualifier)}
			if seen[id] && c.Table != Terms {
				t.Fatalf("%.200s overwrites a cell of %s", s.String(), c.Table)
			}
			seen[id] = true
			if c.Table == Terms || bytes.HasPrefix(c.Row, []byte(PostingPrefix)) {
				return
			}
			var got term.Statement
			if _, err := new(Decoder).Decode(c, false, &got); got != s {
				t.Fatalf("%s: %.200s came back as %.200s, %v", c.Table, s.String(), got.String(), err)
			}
		})
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range ryatest.Statements(2, 20) {
		allCells(f, &s, func(c *Cell) {
			if len(c.Row)+len(c.Value) < 200 {
				f.Add(uint8(c.Table), bytes.Clone(c.Row), bytes.Clone(c.Qualifier), bytes.Clone(c.Value))
			}
		})
	}
	f.Fuzz(func(t *testing.T, which uint8, key, qualifier, value []byte) {
		var s term.Statement
		c := Cell{Table: Table(which) % NumTables, Row: key, Qualifier: qualifier, Value: value}
		_, err := new(Decoder).Decode(&c, which >= 128, &s)
		label, labelErr := Visibility(qualifier)
		if err != nil && !errors.Is(err, row.ErrCorrupt) || err == nil && (labelErr != nil || s.Visibility != string(label)) {
			t.Fatalf("decoded with the label %q, %v; checked as %q, %v", s.Visibility, err, label, labelErr)
		}
	})
}
