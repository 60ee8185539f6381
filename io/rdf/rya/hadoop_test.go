package rya_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/rfiletest"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/accumulo"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// exportOf writes an export with the rows that Rya wrote for the vectors that it
// does not change, and returns the folder and those statements.
func exportOf(t testing.TB, layout row.Layout, hashing string) (dir string, want []term.Statement) {
	var entries []rfiletest.Entry
	vectors, _ := ryatest.Recorded(t)
	for i, s := range recorded(t) {
		if v := vectors[i]; v.Outcome == "exact" || v.Outcome == "corrupt" {
			entries = append(entries, rfiletest.Entry{
				Row: v.Rows[hashing][string(layout)], Family: v.Cell.CF, Qualifier: []byte(s.Qualifier),
				Visibility: []byte(s.Visibility), Timestamp: s.Timestamp, Value: []byte(s.Value),
			})
			if v.ID != "version-marker" {
				want = append(want, s)
			}
		}
	}
	dir = t.TempDir()
	metadata := rfiletest.Metadata("old_"+string(layout), []rfiletest.Tablet{{Files: []string{"A1.rf"}}})
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "A1.rf"), rfiletest.File(entries...), 0o666),
		os.WriteFile(filepath.Join(dir, rfiletest.MetadataName), metadata, 0o666),
	); err != nil {
		t.Fatal(err)
	}
	return dir, want
}

func TestReadAnExport(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, layout := range row.Layouts() {
			for _, hashing := range []string{"plain", "hashed"} {
				dir, want := exportOf(t, layout, hashing)
				same(t, string(layout)+" "+hashing, bench{t, runner, "accumulo:" + dir}.read(rya.ReadOptions{Auths: allAuths}), want)
			}
		}
		dir, want := exportOf(t, rya.PO, "plain")
		export, bare := bench{t, runner, "accumulo:" + dir}, bench{t, runner, "accumulo:" + dir + "/*.rf"}
		public := where(want, func(s *term.Statement) bool { return s.Visibility == "" })
		got, result := collect[term.Statement](bare, bare.reader(rya.ReadOptions{Layout: rya.PO}))
		if same(t, "without authorizations", got, public); len(result.Counters) != 1 || result.Counters[0].Value != int64(len(public)) {
			t.Errorf("counters: %v", result.Counters)
		}
		_, _, err := tryCollect[term.Statement](bare, bare.reader(rya.ReadOptions{}))
		wantError(t, err, "give its layout")
		_, _, err = tryCollect[term.Statement](export, export.reader(rya.ReadOptions{Layout: rya.SPO}))
		wantError(t, err, "holds the table old_po")
	})
}

func TestMigrate(t *testing.T) {
	dir, want := exportOf(t, rya.OSP, "plain")
	everywhere(t, func(b bench) {
		testkit.Run(b, b.runner, func(s beam.Scope) error {
			exported, err := accumulo.Open(b.Context(), dir)
			if err != nil {
				return err
			}
			statements, err := rya.MigrateBatches(s, exported, rya.MigrateOptions{})
			if err != nil {
				return err
			}
			return rya.WriteBatches(s, b.store, statements, rya.WriteOptions{})
		})
		same(b, "spo", b.read(rya.ReadOptions{Auths: allAuths}), want)
	})
}

func TestSequenceFiles(t *testing.T) {
	all := where(recorded(t), func(s *term.Statement) bool { return s.Subject.Kind == term.KindIRI })
	directed := note("a", "")
	directed.Object = term.DirLang("x", "ar", term.RTL)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		path := filepath.Join(t.TempDir(), "statements")
		result := testkit.Run(t, runner, func(s beam.Scope) error {
			opts := rya.SequenceFileOptions{Rejects: new(files.Rejects)}
			return rya.WriteSequenceFiles(s, beam.CreateList(s, append(all[:len(all):len(all)], directed)), path, opts)
		})
		if result.Counter("BAD_RECORDS") != 1 {
			t.Errorf("counters: %v", result.Counters)
		}
		got, _ := collect[term.Statement](bench{T: t, runner: runner}, func(s beam.Scope) (beam.PCollection, error) {
			return rya.ReadSequenceFiles(s, []string{path}, files.ReadOptions{SplitSize: 1 << 10})
		})
		same(t, "statements", got, all)
	})
}

func TestWritablePrintsAsJSON(t *testing.T) {
	class, err := writable.Lookup(row.WritableClass)
	if err != nil {
		t.Fatal(err)
	}
	const want = `{"subject":"<urn:x:s>","predicate":"<urn:x:p>","object":"\"v\"","graph":"<urn:x:g>",` +
		`"qualifier":"q1","visibility":"(A|B)&C","value":"AP8Q","timestamp":1}`
	vectors, _ := ryatest.Recorded(t)
	printed := map[string]string{}
	for _, v := range vectors {
		b, _ := class.AppendJSON(nil, v.Writable)
		printed[v.ID] = string(b)
	}
	if got := printed["all-fields"]; got != want {
		t.Errorf("got %s", got)
	}
}
