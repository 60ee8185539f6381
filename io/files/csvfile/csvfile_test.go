package csvfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/csvfile"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func init() { csvfile.Register[plot]() }

type plot struct {
	ID   string `csv:"plot_id"`
	Area *float64
	Rows int
}

func folder(t *testing.T, contents map[string]string) string {
	dir := t.TempDir()
	for name, text := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestRead(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.tsv": "\ufeffPlots\n\nPlot ID\tnote\tarea\trows\n007\t\"\t1.5\t3\n\n8\t\t\tmany\n9\t\t2\t4\n",
		"b.csv": "rows;AREA;plot_id\r\n5;;\"x\ny\"\r\n6;1\r\n",
		"c.csv": "",
	})
	small, large := 1.5, 2.0
	want := []plot{{"007", &small, 3}, {"9", &large, 4}, {"x\ny", nil, 5}}
	wantBad := []string{`a.tsv:6: column Rows: "many" is not a valid int`, "b.csv:4: expected 3 fields, found 2"}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, size := range []int64{0, 1, 7, 20} {
			var got func() []plot
			var bad func() []files.BadRecord
			result := testkit.Run(t, runner, func(s beam.Scope) error {
				rejects := new(files.Rejects)
				plots, err := csvfile.Read[plot](s, []string{dir}, csvfile.ReadOptions{ReadOptions: files.ReadOptions{SplitSize: size, Rejects: rejects}})
				if err == nil {
					got, bad = testkit.Collect[plot](s, plots), testkit.Collect[files.BadRecord](s, rejects.Records(s))
				}
				return err
			})
			var messages []string
			for _, record := range bad() {
				messages = append(messages, strings.TrimPrefix(record.Error(), dir+"/"))
			}
			slices.Sort(messages)
			plots := slices.SortedFunc(slices.Values(got()), func(a, b plot) int { return a.Rows - b.Rows })
			if diff := cmp.Diff(want, plots) + cmp.Diff(wantBad, messages); diff != "" {
				t.Errorf("splits of %d: %s", size, diff)
			}
			if result.Counter(csvfile.CounterTitleRows) != 1 || result.Counter(csvfile.CounterBlankRows) != 1 {
				t.Errorf("splits of %d: %v", size, result.Counters)
			}
		}
	})
}

func TestRefusedWhenBuilt(t *testing.T) {
	dir := folder(t, map[string]string{"a.csv": "plot_id,area\n1,2\n"})
	_, s := beam.NewPipelineWithRoot()
	type unregistered struct{ Area string }
	_, missing := csvfile.Read[plot](s, []string{dir}, csvfile.ReadOptions{})
	_, forgotten := csvfile.Read[unregistered](s, []string{dir}, csvfile.ReadOptions{})
	_, unreadable := csvfile.Read[struct{ List []int }](s, []string{dir}, csvfile.ReadOptions{})
	for want, err := range map[string]error{
		`a.csv:1: no column "Rows"; the columns are "plot_id", "area"`: missing,
		"call csvfile.Register[": forgotten,
		"field List":             unreadable,
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
