package rya_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

// recorded returns the vectors' statements as a table gives them back. Each has
// its own qualifier, since some differ only in value or timestamp.
func recorded(t testing.TB) (all []term.Statement) {
	vectors, _ := ryatest.Recorded(t)
	for _, v := range vectors {
		s := v.Statement(t)
		if s.Object.Value == "v" {
			s.Qualifier = v.ID
		}
		if !s.Has(term.FieldTimestamp) {
			s.Timestamp = 1
		}
		s.Empty &= term.FieldTimestamp
		all = append(all, s)
	}
	return all
}

func TestWhatGoesInComesOut(t *testing.T) {
	all := append(recorded(t), ryatest.Statements(1, 400)...)
	everywhere(t, func(b bench) {
		for prefix, hashed := range map[string]bool{"plain_": false, "hashed_": true} {
			if n := b.write(all, rya.WriteOptions{Prefix: prefix, HashPrefix: hashed}).Counter("STATEMENTS_WRITTEN"); n != int64(len(all)) {
				b.Errorf("STATEMENTS_WRITTEN = %d, want %d", n, len(all))
			}
			for _, layout := range row.Layouts() {
				same(b, prefix+string(layout), b.read(rya.ReadOptions{Prefix: prefix, Layout: layout, Auths: allAuths}), all)
			}
		}
	})
}

func TestTablesHoldRyasRows(t *testing.T) {
	vectors, _ := ryatest.Recorded(t)
	onStores(t, func(b bench) {
		for _, hashing := range []string{"plain", "hashed"} {
			var exact []term.Statement
			want := map[string][]string{}
			for _, v := range vectors {
				if v.Outcome == "exact" && v.ID != "version-marker" {
					exact = append(exact, v.Statement(b))
				}
				for layout, key := range v.Rows[hashing] {
					if v.Outcome == "exact" && !slices.Contains(want[layout], string(key)) {
						want[layout] = append(want[layout], string(key))
					}
				}
			}
			b.write(exact, rya.WriteOptions{Prefix: hashing, HashPrefix: hashing == "hashed"})
			for layout := range want {
				var got []string
				for _, r := range b.rows(hashing + layout) {
					got = append(got, string(r.Key))
				}
				same(b, hashing+layout, got, want[layout])
			}
		}
	})
}

// These bytes are in users' tables.
func TestCellsStay(t *testing.T) {
	s := term.Statement{
		Subject: term.IRI("s:"), Predicate: term.IRI("p:"), Object: term.Typed("+7", term.XSD+"integer"), Graph: term.IRI("g:"),
		Metadata: term.Metadata{Qualifier: "q", Visibility: "A", Value: "v", Timestamp: -1},
	}
	onStores(t, func(b bench) {
		b.write([]term.Statement{s}, rya.WriteOptions{Indexes: allIndexes})
		var got strings.Builder
		for _, suffix := range []string{"instance", "spo", "freetext", "freetext_term", "EntityCentricIndex"} {
			for _, r := range b.rows("rya_" + suffix) {
				for _, c := range r.Cells {
					fmt.Fprintf(&got, "%s %+q %s:%+q %d %+q\n", suffix, r.Key, c.Family, c.Qualifier, c.Timestamp, c.Value)
				}
			}
		}
		want, err := os.ReadFile("testdata/cells.txt")
		if diff := cmp.Diff(string(want), got.String()); err != nil || diff != "" {
			b.Errorf("%v\n%s", err, diff)
		}
	})
}

func TestPlainFormsAndRowKeys(t *testing.T) {
	everywhere(t, func(b bench) {
		s := note("a", "x")
		testkit.Run(b, b.runner, func(scope beam.Scope) error {
			return rya.Write(scope, b.store, beam.Create(scope, s), rya.WriteOptions{})
		})
		var got func() []testkit.KV[[]byte, term.Statement]
		testkit.Run(b, b.runner, func(scope beam.Scope) error {
			col, err := rya.ReadKeyed(scope, b.store, rya.ReadOptions{Layout: rya.OSP})
			if err == nil {
				got = testkit.CollectKV[[]byte, term.Statement](scope, col)
			}
			return err
		})
		if pairs := got(); len(pairs) != 1 || string(pairs[0].Key) != "x\x00urn:x:a\x00urn:x:note\x01\x03" || pairs[0].Value != s {
			b.Errorf("got %v", pairs)
		}
	})
}

func TestPatternsAgreeWithAScan(t *testing.T) {
	all, objects := ryatest.Statements(3, 400), ryatest.Objects()
	everywhere(t, func(b bench) {
		b.write(all, rya.WriteOptions{Prefix: "p"})
		b.write(all, rya.WriteOptions{Prefix: "h", HashPrefix: true})
		r := rand.New(rand.NewPCG(3, 0))
		for n := 0; n < b.cases(120); {
			like, i := ryatest.Pick(r, all...), r.IntN(len(objects)-3)
			opts := rya.ReadOptions{Prefix: ryatest.Pick(r, "p", "h"), Auths: []string{"A"}, Layout: ryatest.Pick(r, "", "", "", rya.PO, rya.OSP)}
			opts.Pattern = ryatest.Pick(r,
				rya.Pattern{Subject: like.Subject}, rya.Pattern{Object: like.Object}, rya.Pattern{Subject: like.Subject, Object: like.Object},
				rya.Pattern{Subjects: rya.Range{From: objects[r.IntN(6)], To: like.Subject}}, rya.Pattern{Object: objects[8]},
				rya.Pattern{Objects: rya.Range{From: objects[i], To: objects[i+r.IntN(4)]}}, rya.Pattern{Objects: rya.Range{To: like.Object}})
			opts.Pattern.Predicate = ryatest.Pick(r, like.Predicate, term.Term{})
			opts.Graphs = ryatest.Pick(r, nil, []term.Term{like.Graph})
			if opts.Check() != nil {
				continue
			}
			n++
			same(b, fmt.Sprintf("%+v", opts), b.read(opts), where(all, func(s *term.Statement) bool {
				return seenByA(s) && opts.Pattern.Matches(s) && (opts.Graphs == nil || s.Graph == like.Graph)
			}))
		}
	})
}

func TestDefaultsAndTTL(t *testing.T) {
	everywhere(t, func(b bench) {
		absent, empty, own := note("absent", "x"), note("empty", "x"), note("own", "x")
		absent.Timestamp, own.Visibility, own.Graph = 0, "B", term.IRI("urn:x:own")
		empty.Mark(term.FieldVisibility)
		start := time.Now().UnixMilli()
		b.write([]term.Statement{absent, empty, own}, rya.WriteOptions{Graph: "urn:x:g", Visibility: "A"})
		same(b, "no authorizations", b.read(rya.ReadOptions{}), nil)
		same(b, "B", b.read(rya.ReadOptions{Auths: []string{"B"}}), []term.Statement{own})
		if got := b.read(rya.ReadOptions{Auths: []string{"A"}, Graphs: []term.Term{term.IRI("urn:x:g")}}); len(got) != 2 {
			b.Errorf("A sees %v", got)
		}
		if got := b.read(rya.ReadOptions{Auths: allAuths, TTL: time.Hour}); len(got) != 1 || got[0].Subject != absent.Subject || got[0].Timestamp < start {
			b.Errorf("within the TTL: %#v", got)
		}
	})
}

func TestNewestWinsAndReloadingChangesNothing(t *testing.T) {
	onStores(t, func(b bench) {
		older, newer := note("a", "x"), note("a", "x")
		newer.Timestamp, newer.Value = 2, "newer"
		all := append(ryatest.Statements(4, 100), newer)
		b.write(all, rya.WriteOptions{Indexes: allIndexes})
		names, _ := tabletest.Open(b, b.store).Tables(b.Context())
		before := map[string][]table.Row{}
		for _, name := range names {
			before[name] = b.rows(name)
		}
		b.write(append(all, older), rya.WriteOptions{})
		same(b, "statements", b.read(rya.ReadOptions{Auths: allAuths}), all)
		for name, rows := range before {
			if diff := cmp.Diff(rows, b.rows(name), cmp.Comparer(bytes.Equal), cmp.Comparer(func(_, _ int64) bool { return true })); diff != "" {
				b.Errorf("%s changed:\n%.1000s", name, diff)
			}
		}
	})
}

func TestBadStatements(t *testing.T) {
	good, label, graph, subject := note("a", "x"), note("b", "x"), note("c", "x"), note("\x00", "x")
	label.Visibility, graph.Graph = "A&", term.IRI("urn:x:"+strings.Repeat("g", table.MaxQualifier))
	everywhere(t, func(b bench) {
		_, err := b.tryWrite([]term.Statement{good, label}, rya.WriteOptions{})
		wantError(b, err, "bad visibility at character 3")
		if _, result := collect[term.Statement](b, b.reader(rya.ReadOptions{})); len(result.Notes) != 1 {
			b.Errorf("after a failed load, the notes are %q", result.Notes)
		}
		bad, result := collect[files.BadRecord](b, func(s beam.Scope) (beam.PCollection, error) {
			rejects := new(files.Rejects)
			err := rya.WriteBatches(s, b.store, batches(s, []term.Statement{label, graph, good, subject}), rya.WriteOptions{Rejects: rejects})
			return rejects.Records(s), err
		})
		if len(bad) != 3 || result.Counter("STATEMENTS_WRITTEN") != 1 {
			b.Errorf("%d bad records, counters %v", len(bad), result.Counters)
		}
		got, result := collect[term.Statement](b, b.reader(rya.ReadOptions{Auths: allAuths}))
		if same(b, "stored", got, []term.Statement{good}); len(result.Notes) != 0 {
			b.Errorf("after a whole load, the notes are %q", result.Notes)
		}
	})
}

func TestInvalidRDFIsKeptAndCanBeSetAside(t *testing.T) {
	onStores(t, func(b bench) {
		all := []term.Statement{note("a", "x"), note("a b", "x")}
		b.write(all, rya.WriteOptions{})
		same(b, "by default", b.read(rya.ReadOptions{}), all)
		same(b, "valid", b.read(rya.ReadOptions{Validate: true, Rejects: new(files.Rejects)}), all[:1])
	})
}

func TestBigtableFaultsChangeNothing(t *testing.T) {
	faults := &tabletest.Faults{Seed: 1, Throttle: 0.05, CutRow: 0.05, LoseReply: 0.05, FailEntry: 0.002}
	b, all := bench{t, "direct", tabletest.Bigtable(t, faults.Option())}, ryatest.Statements(12, 200)
	b.write(all, rya.WriteOptions{Indexes: allIndexes})
	same(t, "statements", b.read(rya.ReadOptions{Auths: allAuths}), all)
	if gaps, _ := b.verify(rya.VerifyOptions{Auths: allAuths}); len(gaps) > 0 || faults.Injected() == 0 {
		t.Errorf("%d gaps after %d faults", len(gaps), faults.Injected())
	}
}

func TestHiddenStatementsLeaveNoTrace(t *testing.T) {
	everywhere(t, func(b bench) {
		public, secret := note("a", "fox"), note("a", "fox foxglove")
		secret.Visibility = "A"
		b.write([]term.Statement{public}, rya.WriteOptions{Prefix: "without_", Indexes: allIndexes})
		b.write([]term.Statement{public, secret}, rya.WriteOptions{Indexes: allIndexes})
		damage := table.NewMutations("rya_spo", 0)
		damage.Put([]byte("secret, and not a row"), "r", []byte("\x01A"), 1, nil)
		b.apply(damage)
		for _, source := range []func(rya.ReadOptions) func(beam.Scope) (beam.PCollection, error){
			b.reader,
			func(o rya.ReadOptions) func(beam.Scope) (beam.PCollection, error) {
				o.Pattern.Object = secret.Object
				return b.reader(o)
			},
			func(o rya.ReadOptions) func(beam.Scope) (beam.PCollection, error) {
				return b.searcher(rya.Text("fox*"), o)
			},
			func(o rya.ReadOptions) func(beam.Scope) (beam.PCollection, error) {
				return b.searcher(rya.About(public.Subject), o)
			},
		} {
			got, with := collect[term.Statement](b, source(rya.ReadOptions{}))
			want, without := collect[term.Statement](b, source(rya.ReadOptions{Prefix: "without_"}))
			same(b, "statements", got, want)
			same(b, "counters", with.Counters, without.Counters)
		}
		_, _, err := tryCollect[term.Statement](b, b.reader(rya.ReadOptions{Auths: allAuths}))
		wantError(b, err, "rya_spo: not a Rya row")
	})
}

func TestTheRecordDecides(t *testing.T) {
	onStores(t, func(b bench) {
		read := func(prefix string) error {
			_, _, err := tryCollect[term.Statement](b, b.reader(rya.ReadOptions{Prefix: prefix}))
			return err
		}
		b.write(nil, rya.WriteOptions{Prefix: "plain_"})
		_, err := b.tryWrite(nil, rya.WriteOptions{Prefix: "plain_", HashPrefix: true})
		wantError(b, err, "created without hash prefixes")
		if err := read(""); !errors.Is(err, table.ErrNotFound) || !strings.Contains(err.Error(), "(prefixes: plain_)") {
			b.Errorf("a missing instance: %v", err)
		}

		b.write([]term.Statement{note("a", "x")}, rya.WriteOptions{HashPrefix: true})
		b.write([]term.Statement{note("b", "x")}, rya.WriteOptions{})
		same(b, "a later load", b.read(rya.ReadOptions{Pattern: rya.Pattern{Subject: term.IRI("urn:x:b")}}), []term.Statement{note("b", "x")})

		future := table.NewMutations("rya_instance", 0)
		future.Put([]byte("instance"), "r", []byte("format"), 0, []byte(`{"version":2}`))
		b.apply(future)
		wantError(b, read(""), "format version 2")

		if err := tabletest.Open(b, b.store).DeleteTable(b.Context(), "rya_instance"); err != nil {
			b.Fatal(err)
		}
		_, err = b.tryWrite(nil, rya.WriteOptions{})
		wantError(b, err, "copy rya_instance too")
		wantError(b, read("no good"), "prefix")
	})
}

func TestCountsAreExact(t *testing.T) {
	all := ryatest.Statements(5, 500)
	counts := map[rya.Total]int64{}
	for _, s := range all {
		counts[rya.Total{Position: rya.Subject, Term: s.Subject.String()}]++
		counts[rya.Total{Position: rya.Predicate, Term: s.Predicate.String()}]++
		counts[rya.Total{Position: rya.Graph, Term: s.Graph.String()}]++
	}
	for i := range 40_000 { // more terms than a worker holds at once
		all = append(all, note(fmt.Sprint(i%35_000), "x"))
		counts[rya.Total{Position: rya.Subject, Term: fmt.Sprintf("<urn:x:%d>", i%35_000)}]++
		counts[rya.Total{Position: rya.Predicate, Term: "<urn:x:note>"}]++
		counts[rya.Total{Position: rya.Graph}]++
	}
	var want []rya.Total
	for total, n := range counts {
		total.Count = n
		want = append(want, total)
	}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		b := bench{T: t, runner: runner}
		got, _ := collect[rya.Total](b, func(s beam.Scope) (beam.PCollection, error) {
			return rya.CountBatches(s, batches(s, all), rya.CountOptions{})
		})
		same(t, "totals", got, want)
		got, _ = collect[rya.Total](b, func(s beam.Scope) (beam.PCollection, error) {
			return rya.Count(s, beam.Create(s, note("a", "x"), note("b", "x")), rya.CountOptions{By: []rya.Position{rya.Predicate}, Shards: 1})
		})
		same(t, "by predicate", got, []rya.Total{{Position: rya.Predicate, Term: "<urn:x:note>", Count: 2}})
	})
}

func TestTimeAndSplitSize(t *testing.T) {
	var given, want []term.Statement
	for i := range 300 { // enough for several samples of the local store
		s := note(fmt.Sprint(i), strings.Repeat("straw ", 600))
		if want = append(want, s); i%2 == 0 {
			s.Timestamp, want[i].Timestamp = 0, 5000
		}
		given = append(given, s)
	}
	everywhere(t, func(b bench) {
		b.write(given, rya.WriteOptions{Time: time.UnixMilli(5000)})
		same(b, "statements", b.read(rya.ReadOptions{SplitSize: 1}), want)
		_, _, err := tryCollect[term.Statement](b, b.reader(rya.ReadOptions{SplitSize: -1}))
		wantError(b, err, "split size")
	})
}
