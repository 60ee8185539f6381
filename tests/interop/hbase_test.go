package interop

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/pipelines"
)

// HBase serializes rows with delete markers, three cells to a record.
func TestHBaseExport(t *testing.T) {
	for release, older := range map[string][]string{"2.6": nil, "0.94": {"hbase", "commons-lang"}} {
		t.Run(release, func(t *testing.T) {
			writer := java(t, "sheaf.interop.HBaseExport", older...)
			var cells []cell
			var want []string
			for i := range 1500 {
				row := fmt.Sprintf("\x00\xff%04d", i)
				marker := []hbasetest.Kind{hbasetest.DeleteVersion, hbasetest.DeleteColumn, hbasetest.DeleteFamily}[i%3]
				cells = append(cells, cell{row: row, family: "f", timestamp: 2, kind: int(marker)})
				for _, qualifier := range []string{"", "\x80"} {
					for timestamp := int64(3); timestamp > 0; timestamp-- {
						c := cell{row: row, family: "f", qualifier: qualifier, timestamp: timestamp, kind: put, value: row[:timestamp-1]}
						cells = append(cells, c)
						covered := timestamp == 2 || timestamp < 2 && marker != hbasetest.DeleteVersion
						if !covered || qualifier != "" && marker != hbasetest.DeleteFamily {
							want = append(want, fmt.Sprintf("%x f:%x %d %x", row, qualifier, timestamp, c.value))
						}
					}
				}
			}
			dir := filepath.Join(t.TempDir(), "users")
			writer.run(t, encode(cells), filepath.Join(dir, "part-m-00000"), "3")

			tabletest.Run(t, func(t *testing.T, url string) {
				job := pipelines.HBaseImport{Store: url, Inputs: []string{dir}}
				job.Read.SplitSize = 50_000
				testkit.Run(t, "direct", job.Build)
				var got []string
				for _, row := range tabletest.Rows(t, tabletest.Open(t, url), "users", table.Query{}) {
					for _, c := range row.Cells {
						got = append(got, fmt.Sprintf("%x %s:%x %d %x", row.Key, c.Family, c.Qualifier, c.Timestamp, c.Value))
					}
				}
				expectLines(t, got, want)
			})
		})
	}
}
