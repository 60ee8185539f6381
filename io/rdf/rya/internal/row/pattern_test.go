package row_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func TestScansStartWhereRyasDo(t *testing.T) {
	condition := func(raw json.RawMessage) (exact term.Term, within row.Range) {
		var one string
		var two [2]string
		if json.Unmarshal(raw, &one) == nil && one != "" {
			exact = ryatest.Term(t, one)
		} else if json.Unmarshal(raw, &two) == nil && two[0] != "" {
			within = row.Range{From: ryatest.Term(t, two[0]), To: ryatest.Term(t, two[1])}
		}
		return exact, within
	}
	_, patterns := ryatest.Recorded(t)
	for _, v := range patterns {
		var p row.Pattern
		p.Subject, p.Subjects = condition(v.S)
		p.Predicate, p.Predicates = condition(v.P)
		p.Object, p.Objects = condition(v.O)
		for _, hashed := range hashings {
			want := v.Plain
			if hashed {
				want = v.Hashed
			}
			if got := p.Scan("", hashed); want != nil && (string(got.Layout) != want.Table || !bytes.Equal(got.Start, want.Start)) {
				t.Errorf("%s, hashed %v: scan %q, want %s from %q", v.ID, hashed, got, want.Table, want.Start)
			}
		}
	}
}

func TestRangesCompareByValue(t *testing.T) {
	for _, c := range []struct {
		datatype, from, to string
		in, out            []string
	}{
		{"integer", "-7", "10", []string{"-7", "+007", "-0", "10"}, []string{"-8", "11", "100", "1.0", "x"}},
		{"integer", "0", "99999999999", []string{"2147483648"}, []string{"100000000000"}},
		{"decimal", "-.5", "9.5", []string{"9.50", "-0.49", "9."}, []string{"10", "-0.51", "."}},
		{"double", "0", "INF", []string{"-0.0", "1e999"}, []string{"NaN", "-1e-9"}},
		{"boolean", "true", "true", []string{"1"}, []string{"0", "yes"}},
		{"dateTime", "2001-01-01T00:00:00Z", "2001-01-01T01:00:00Z", []string{"2001-01-01T03:00:00+02:00"}, []string{"2001-01-01T01:00:00.0001Z"}},
		{"string", "a", "b", []string{"a", "az", "b"}, []string{"", "b\x00"}},
	} {
		typed := func(lexical string) *term.Term { return new(term.Typed(lexical, term.XSD+c.datatype)) }
		r := row.Range{From: *typed(c.from), To: *typed(c.to)}
		for want, lexicals := range map[bool][]string{true: c.in, false: c.out} {
			for _, lexical := range lexicals {
				if r.Contains(typed(lexical)) != want {
					t.Errorf("%v contains %q = %v", r, lexical, !want)
				}
			}
		}
		if r.Contains(new(term.IRI(c.from))) {
			t.Errorf("%v contains an IRI", r)
		}
	}
}

func TestScansHoldEveryMatch(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	all, objects := ryatest.Statements(2, 1500), ryatest.Objects()
	condition := func(exact term.Term, bounds []term.Term) (term.Term, row.Range) {
		switch r.IntN(4) {
		case 0:
			return exact, row.Range{}
		case 1:
			i := r.IntN(len(bounds))
			near := bounds[min(max(i+r.IntN(9)-4, 0), len(bounds)-1)]
			return term.Term{}, ryatest.Pick(r, row.Range{From: bounds[i]}, row.Range{To: near}, row.Range{From: bounds[i], To: near})
		}
		return term.Term{}, row.Range{}
	}
	matches := 0
	for range 2500 {
		var p row.Pattern
		like := ryatest.Pick(r, all...)
		p.Subject, p.Subjects = condition(like.Subject, objects[:6])
		p.Predicate, p.Predicates = condition(like.Predicate, objects[:4])
		p.Object, p.Objects = condition(like.Object, objects)
		if p.Check() != nil || p.Object.IsZero() && p.Objects == (row.Range{}) && r.IntN(10) > 0 {
			continue
		}
		hashed := r.IntN(2) == 0
		scan := p.Scan(ryatest.Pick(r, "", "", row.SPO, row.PO, row.OSP), hashed)
		for i := range all {
			if p.Matches(&all[i]) {
				matches++
				b := encode(t, &all[i]).AppendRow(nil, scan.Layout, hashed)
				if bytes.Compare(b, scan.Start) < 0 || len(scan.End) > 0 && bytes.Compare(b, scan.End) >= 0 {
					t.Fatalf("%+v: %q is outside %q", p, b, scan)
				}
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d matches were checked", matches)
	}
}
