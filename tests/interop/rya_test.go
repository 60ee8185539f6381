package interop

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// Rya's jars are not in Maven Central, so its resolver's recorded rows stand in
// for it. Accumulo writes them, and sheaf must read the statements they came from.
func TestRyaRowsInRFiles(t *testing.T) {
	writer := java(t, "sheaf.interop.RFiles")
	var recorded struct {
		Vectors []struct {
			ID, NQuad, Outcome string
			Rows               map[string]map[string]string
			Cell               struct{ CF, CQ, CV, Value string }
		}
	}
	text, err := os.ReadFile("../../io/rdf/rya/testdata/rya.json")
	if err == nil {
		err = json.Unmarshal(text, &recorded)
	}
	if err != nil {
		t.Fatal(err)
	}
	unhex := func(s string) string { b, _ := hex.DecodeString(s); return string(b) }

	dir := t.TempDir()
	var cells []cell
	var want []string
	for i, v := range recorded.Vectors {
		// Statement.String spells blank nodes and escapes differently from the vectors.
		if v.Outcome != "exact" || v.ID == "version-marker" || strings.ContainsAny(v.NQuad, `\_`) {
			continue
		}
		// Each has a qualifier of its own, as several vectors share a triple.
		c := cell{family: unhex(v.Cell.CF), qualifier: fmt.Sprint(i), visibility: []string{"", "a&b"}[i%2], timestamp: int64(i), kind: put, value: unhex(v.Cell.Value)}
		want = append(want, fmt.Sprintf("%s %s [%s] %d %x", v.NQuad, c.qualifier, c.visibility, c.timestamp, c.value))
		for hashing, rows := range v.Rows {
			for layout, row := range rows {
				c.file, c.row = filepath.Join(dir, hashing+"-"+layout+".gz.rf"), unhex(row)
				cells = append(cells, c)
			}
		}
	}
	writer.run(t, encode(cells))

	for _, layout := range []rya.Layout{rya.SPO, rya.PO, rya.OSP} {
		for _, hashing := range []string{"plain", "hashed"} {
			var read func() []term.Statement
			testkit.Run(t, "direct", func(s beam.Scope) error {
				source := "accumulo:" + filepath.Join(dir, hashing+"-"+string(layout)+".gz.rf")
				statements, err := rya.Read(s, source, rya.ReadOptions{Layout: layout, Auths: []string{"a", "b"}})
				if err == nil {
					read = testkit.Collect[term.Statement](s, statements)
				}
				return err
			})
			var got []string
			for _, s := range read() {
				got = append(got, fmt.Sprintf("%v %s [%s] %d %x", s, s.Qualifier, s.Visibility, s.Timestamp, s.Value))
			}
			expectLines(t, got, want)
		}
	}
}
