package syntax_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/rdftest"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var writable = map[syntax.Format]rdftest.Features{
	syntax.NTriples: {TripleTerms: true, Directions: true, Controls: true},
	syntax.NQuads:   {Graphs: true, TripleTerms: true, Directions: true, Controls: true},
	syntax.Turtle:   {TripleTerms: true, Directions: true, Controls: true},
	syntax.TriG:     {Graphs: true, TripleTerms: true, Directions: true, Controls: true},
	syntax.RDFXML:   {},
	syntax.JSONLD:   {Graphs: true, Directions: true, Controls: true},
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func parseAll(input string, format syntax.Format, opts syntax.ParseOptions) (all []term.Statement, _ error) {
	for s, err := range syntax.Statements(strings.NewReader(input), format, opts) {
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

func mustParse(t testing.TB, input string, format syntax.Format, opts syntax.ParseOptions) []term.Statement {
	t.Helper()
	statements, err := parseAll(input, format, opts)
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, input)
	}
	return statements
}

func write(out io.Writer, statements []term.Statement, format syntax.Format, opts syntax.WriteOptions) error {
	w, err := syntax.NewWriter(out, format, opts)
	if err != nil {
		return err
	}
	for _, s := range statements {
		if err := w.Write(s); err != nil {
			return err
		}
	}
	return w.Close()
}

// An outcome is all that a parse reports.
type outcome struct {
	batches    []term.Batch
	statements []term.Statement
	lines      []int64
	skipped    []string
	err        error
}

func observe(input string, format syntax.Format, config parse.Config, skip bool) (o outcome) {
	config.Positions = true
	config.Emit = func(b term.Batch) error {
		o.batches, o.statements, o.lines = append(o.batches, b), append(o.statements, b.Statements()...), append(o.lines, b.Lines...)
		return nil
	}
	if skip {
		config.Skip = func(e *syntax.Error) error {
			o.skipped = append(o.skipped, fmt.Sprintf("%d: %s", e.Line, e.Text))
			return nil
		}
	}
	c, _ := codec.Named(string(format))
	o.err = c.Parse(strings.NewReader(input), &config)
	return o
}

// checkProperties checks what must hold for any input, valid or not.
func checkProperties(t *testing.T, input string, format syntax.Format, base string) {
	t.Helper()
	strict := observe(input, format, parse.Config{Base: base}, false)
	skipping := observe(input, format, parse.Config{Base: base}, true)
	if _, ok := errors.AsType[*syntax.Error](strict.err); strict.err != nil && !ok {
		t.Fatalf("%v is not a syntax error", strict.err)
	}
	if clean := skipping.err == nil && len(skipping.skipped) == 0; clean != (strict.err == nil) {
		t.Fatalf("a strict parse gives %v, but a skipping one %v and %q", strict.err, skipping.err, skipping.skipped)
	}
	if strict.err == nil && !slices.Equal(strict.statements, skipping.statements) {
		t.Fatalf("a strict parse gives %v, but a skipping one %v", strict.statements, skipping.statements)
	}
	for _, size := range []int{1, 7} {
		o := observe(input, format, parse.Config{Base: base, BufferSize: size}, true)
		same := slices.Equal(o.statements, skipping.statements) && slices.Equal(o.lines, skipping.lines) && slices.Equal(o.skipped, skipping.skipped)
		if (o.err == nil) != (skipping.err == nil) || o.err == nil && !same {
			t.Fatalf("reading %d bytes at a time gives\n%v %v %q %v\nand not\n%v %v %q %v", size,
				o.statements, o.lines, o.skipped, o.err, skipping.statements, skipping.lines, skipping.skipped, skipping.err)
		}
	}
	if len(skipping.lines) != len(skipping.statements) {
		t.Fatalf("%d lines for %d statements", len(skipping.lines), len(skipping.statements))
	}
	for _, s := range skipping.statements {
		if err := s.Validate(); err != nil {
			t.Fatalf("the parser gave %v: %v", s, err)
		}
	}
	for to := range writable {
		checkReadsBack(t, skipping, to)
	}
}

// checkReadsBack writes the parser's own batches, which carry its hints.
func checkReadsBack(t *testing.T, o outcome, format syntax.Format) {
	t.Helper()
	var out strings.Builder
	w, err := syntax.NewWriter(&out, format, syntax.WriteOptions{})
	for _, b := range o.batches {
		err = errors.Join(err, w.WriteBatch(b))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		if format == syntax.NQuads || format == syntax.TriG {
			t.Fatalf("%s holds everything, but: %v", format, err)
		}
		return
	}
	got, want := mustParse(t, out.String(), format, syntax.ParseOptions{BlankScope: "s"}), o.statements
	if format == syntax.JSONLD { // one document's tags all take one spelling
		got, want = lowerTags(got), lowerTags(want)
	}
	// Labels are compared, not matched up, since the input may be any graph.
	for i := range got {
		got[i] = rdftest.Relabel(got[i], func(label string) string {
			if label = strings.TrimPrefix(label, "s_"); format == syntax.RDFXML {
				return strings.TrimPrefix(label, "_")
			}
			return label
		})
	}
	if g, w := sortedLines(got), sortedLines(want); !slices.Equal(g, w) {
		t.Fatalf("as %s,\n%s\nreads back as\n%q\nand not\n%q", format, &out, g, w)
	}
}

func sortedLines(statements []term.Statement) (lines []string) {
	for _, s := range statements {
		lines = append(lines, s.String())
	}
	slices.Sort(lines)
	return lines
}

func lowerTags(statements []term.Statement) []term.Statement {
	statements = slices.Clone(statements)
	for i := range statements {
		statements[i].Object.Language = strings.ToLower(statements[i].Object.Language)
	}
	return statements
}
