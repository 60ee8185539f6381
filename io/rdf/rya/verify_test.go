package rya_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/runners"
)

func (b bench) verifier(opts rya.VerifyOptions) func(beam.Scope) (beam.PCollection, error) {
	return func(s beam.Scope) (beam.PCollection, error) { return rya.Verify(s, b.store, opts) }
}

// verify returns each gap as its statement and its tables.
func (b bench) verify(opts rya.VerifyOptions) (lines []string, result runners.Result) {
	b.Helper()
	gaps, result := collect[rya.Gap](b, b.verifier(opts))
	for _, gap := range gaps {
		lines = append(lines, gap.Statement+" "+strings.Join(gap.Tables, " "))
	}
	return lines, result
}

// lose deletes the rows of a table that hold a text, in the key or in a value.
func (b bench) lose(name, text string) {
	m := table.NewMutations(name, 0)
	for _, r := range b.rows(name) {
		if strings.Contains(string(r.Key)+string(r.Cells[0].Value), text) {
			m.DeleteRow(r.Key)
		}
	}
	b.apply(m)
}

func TestVerifyFindsAndRepairs(t *testing.T) {
	losses := map[string][]string{
		"one": {"rya_spo"}, "two": {"rya_po"}, "three": {"rya_spo", "rya_po"}, "four": {"rya_po", "rya_osp", "rya_EntityCentricIndex"},
		"five": {"rya_freetext"}, "six": {"rya_freetext_term"}, "1999-09-09": {"rya_spo", "rya_temporal"},
	}
	secret := note("secret", "seven")
	secret.Visibility = "C"
	all := append(ryatest.Statements(10, 200), secret)
	var want []string
	for text, tables := range losses {
		all = append(all, note("lost", text))
		want = append(want, note("lost", text).String()+" "+strings.Join(tables, " "))
	}
	everywhere(t, func(b bench) {
		b.write(all, rya.WriteOptions{Indexes: allIndexes, HashPrefix: true})
		got, result := b.verify(rya.VerifyOptions{Auths: allAuths})
		if same(b, "whole tables", got, nil); result.Counter("STATEMENTS_CHECKED") != int64(len(all)) {
			b.Errorf("counters: %v", result.Counters)
		}

		for text, tables := range losses {
			for _, name := range tables {
				b.lose(name, text)
			}
		}
		b.lose("rya_osp", "urn:x:secret")
		got, result = b.verify(rya.VerifyOptions{})
		if same(b, "gaps", got, want); result.Counter(rya.CounterStatementsMissing) != int64(len(want)) {
			b.Errorf("counters: %v", result.Counters)
		}

		b.verify(rya.VerifyOptions{Repair: true})
		got, _ = b.verify(rya.VerifyOptions{Auths: allAuths})
		same(b, "after a repair", got, nil)
		same(b, "spo", b.read(rya.ReadOptions{Auths: allAuths}), all)
	})
}

func TestOneCoreTableRebuildsTheRest(t *testing.T) {
	all := ryatest.Statements(11, 200)
	onStores(t, func(b bench) {
		b.write(all, rya.WriteOptions{Indexes: allIndexes})
		store, sizes := tabletest.Open(b, b.store), map[string]int{}
		names, _ := store.Tables(b.Context())
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "rya_osp" || name == "rya_instance" }) {
			sizes[name] = len(b.rows(name))
			if err := store.DeleteTable(b.Context(), name); err != nil {
				b.Fatal(err)
			}
		}
		_, _, err := tryCollect[rya.Gap](b, b.verifier(rya.VerifyOptions{}))
		wantError(b, err, `"rya_spo" does not exist`)
		b.verify(rya.VerifyOptions{Repair: true})
		for name, want := range sizes {
			if got := len(b.rows(name)); got != want {
				b.Errorf("%s has %d rows, want %d", name, got, want)
			}
		}
		same(b, "spo", b.read(rya.ReadOptions{}), where(all, func(s *term.Statement) bool { return s.Visibility == "" }))
	})
}

func TestVerifyTellsNothingOfHiddenStatements(t *testing.T) {
	open, secret := note("open", "fox"), note("secret", "fox on 1999-09-09")
	secret.Visibility = "C"
	onStores(t, func(b bench) {
		report := func(opts rya.VerifyOptions) string {
			gaps, result := b.verify(opts)
			return fmt.Sprint(gaps, result.Counters, result.Notes)
		}
		b.write([]term.Statement{open}, rya.WriteOptions{Indexes: allIndexes})
		want := report(rya.VerifyOptions{})
		b.write([]term.Statement{secret}, rya.WriteOptions{})
		for _, name := range []string{"rya_spo", "rya_po", "rya_freetext", "rya_EntityCentricIndex"} {
			b.lose(name, "urn:x:secret")
			if gaps, _ := b.verify(rya.VerifyOptions{Auths: allAuths}); len(gaps) != 1 {
				b.Errorf("without it in %s, its reader is told %q", name, gaps)
			}
			for _, opts := range []rya.VerifyOptions{{}, {Repair: true}} {
				if got := report(opts); got != want {
					b.Errorf("without it in %s, %+v gives %s, want %s", name, opts, got, want)
				}
			}
		}
		damaged := table.NewMutations("rya_spo", 0)
		damaged.Put([]byte("not a row"), "r", []byte("\x01C"), 1, nil)
		b.apply(damaged)
		if got := report(rya.VerifyOptions{}); got != want {
			b.Errorf("with a damaged hidden cell, got %s, want %s", got, want)
		}
	})
}

func TestARepairCreatesTablesOnlyWhenItRuns(t *testing.T) {
	everywhere(t, func(b bench) {
		fox, store := []term.Statement{note("a", "fox")}, tabletest.Open(b, b.store)
		b.write(fox, rya.WriteOptions{})
		drop := func(names ...string) {
			for _, name := range names {
				if err := store.DeleteTable(b.Context(), name); err != nil {
					b.Fatal(err)
				}
			}
		}
		drop("rya_spo", "rya_osp")
		_, s := beam.NewPipelineWithRoot()
		if _, err := rya.Verify(s, b.store, rya.VerifyOptions{Repair: true}); err != nil {
			b.Fatal(err)
		}
		names, _ := store.Tables(b.Context())
		same(b, "tables", names, []string{"rya_instance", "rya_po"})

		gaps, _ := b.verify(rya.VerifyOptions{Repair: true})
		same(b, "gaps", gaps, []string{fox[0].String() + " rya_spo rya_osp"})
		same(b, "spo", b.read(rya.ReadOptions{}), fox)

		drop("rya_spo", "rya_po", "rya_osp")
		_, err := rya.Verify(s, b.store, rya.VerifyOptions{Repair: true})
		wantError(b, err, "load the statements again")
	})
}
