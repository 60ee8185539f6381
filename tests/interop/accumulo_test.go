package interop

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files/accumulo"
)

// Accumulo writes overlapping files and scans them. Sheaf must see the same cells.
func TestRFiles(t *testing.T) {
	for release, c := range map[string]struct{ older, codecs []string }{
		"2.1":  {nil, []string{"none", "gz", "snappy", "lz4", "bzip2"}},
		"1.10": {[]string{"accumulo-core", "accumulo-fate", "accumulo-start", "commons-lang", "commons-configuration", "commons-collections"}, []string{"none", "gz", "snappy"}},
	} {
		t.Run(release, func(t *testing.T) {
			writer := java(t, "sheaf.interop.RFiles", c.older...)
			dir := t.TempDir()
			random := rand.New(rand.NewPCG(2, 2))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			var cells []cell
			for i, timestamp := range random.Perm(20_000) {
				cells = append(cells, cell{
					file: filepath.Join(dir, "F."+pick(c.codecs...)+".rf"),
					row:  fmt.Sprint("urn:row:\xff", random.IntN(900)), family: pick("", "lg", "family"), qualifier: pick("", "qualifier1", "qualifier2"),
					visibility: pick("", "a&b"), timestamp: int64(timestamp-100) << 20, kind: put + i%8/7, value: pick("", fmt.Sprint(i)),
				})
			}
			want := writer.run(t, encode(cells), "a", "b")

			table, err := accumulo.Open(t.Context(), dir)
			if err != nil {
				t.Fatal(err)
			}
			testkit.OnRunners(t, func(t *testing.T, runner string) {
				var read func() []accumulo.Cell
				testkit.Run(t, runner, func(s beam.Scope) error {
					cells, err := accumulo.Read(s, table, accumulo.ReadOptions{SplitSize: 20_000})
					if err == nil {
						read = testkit.Collect[accumulo.Cell](s, cells)
					}
					return err
				})
				var got []string
				for _, c := range read() {
					got = append(got, fmt.Sprintf("%x,%x,%x,%x,%d,%x", c.Row, c.Family, c.Qualifier, c.Visibility, c.Timestamp, c.Value))
				}
				expectLines(t, got, want)
			})
		})
	}
}
