package interop

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/join/tabular"
	"github.com/sheaf/sheaf/pipelines"
	_ "github.com/sheaf/sheaf/transforms/gatherers"
)

func TestJavaReadsAJoin(t *testing.T) {
	reader, dir := java(t, "sheaf.interop.Files"), t.TempDir()
	inputs := []tabular.Input{{Path: filepath.Join(dir, "crops.csv"), Key: []string{"id"}}, {Path: filepath.Join(dir, "rain.csv"), Key: []string{"id"}}}
	// Enough rows for several blocks, one without a match and one without a key.
	crops, rain := []byte("id,crop\nx,oats\n,rye\n"), []byte("id,mm\n")
	rows := map[string][]string{
		"seq":  {"x\toats\t", "\trye\t"},
		"avro": {`{"id": "x", "crop": "oats", "mm": null}`, `{"id": "", "crop": "rye", "mm": null}`},
	}
	for i := range 20_000 {
		crops, rain = fmt.Appendf(crops, "%d,blé d'hiver\n", i), fmt.Appendf(rain, "%d,%d\n", i, i%90)
		rows["seq"] = append(rows["seq"], fmt.Sprintf("%d\tblé d'hiver\t%d", i, i%90))
		rows["avro"] = append(rows["avro"], fmt.Sprintf(`{"id": "%d", "crop": "blé d'hiver", "mm": "%d"}`, i, i%90))
	}
	if err := errors.Join(os.WriteFile(inputs[0].Path, crops, 0o666), os.WriteFile(inputs[1].Path, rain, 0o666)); err != nil {
		t.Fatal(err)
	}
	var paths, want []string
	for format, rows := range rows {
		for _, compression := range []string{"", "gzip", "zstd"} {
			name := "joined" + compression + "." + format
			paths = append(paths, filepath.Join(dir, name))
			testkit.Run(t, "direct", func(s beam.Scope) error {
				return tabular.Join(s, inputs, paths[len(paths)-1], tabular.Options{Kind: tabular.Left, Write: files.WriteOptions{Compression: compression}})
			})
			for _, row := range rows {
				want = append(want, name+"\t"+row)
			}
		}
	}
	expectLines(t, reader.run(t, nil, paths...), want)
}

func TestJavaReadsAGather(t *testing.T) {
	const uri, example = "kiji://.env/default/households", "../../examples/towns/"
	reader, dir := java(t, "sheaf.interop.Files"), t.TempDir()
	store := "local:" + filepath.Join(dir, "store")
	testkit.Run(t, "direct", func(s beam.Scope) error {
		text, err := os.ReadFile(example + "layout.json")
		if err != nil {
			return err
		}
		desc, err := layout.Parse("layout.json", text)
		if err != nil {
			return err
		}
		households, err := kiji.Create(t.Context(), store, uri, desc)
		if err != nil {
			return err
		}
		defer households.Close()
		return kiji.Import(s, households, []string{example + "households.jsonl"}, kiji.ImportOptions{})
	})
	var paths, want []string
	for _, c := range []struct{ name, spec, record string }{
		{"sums.seq", "format=seq", "%d\t%d"},
		{"sums.maps", "format=map nsplits=3", "%d\t%d"},
		{"keys.avro", "format=avro", "%[1]d"},
		{"sums.avro", "format=avrokv", `{"key": %d, "value": %d}`},
	} {
		path := filepath.Join(dir, c.name)
		job := pipelines.Gather{Store: store, Gatherer: "family-size", Reducer: "int-sum", Input: uri, Output: c.spec + " file=" + path}
		testkit.Run(t, "direct", func(s beam.Scope) error { return job.Build(t.Context(), s) })
		paths = append(paths, path)
		for zipCode, people := range map[int]int{2134: 3, 94107: 2, 94110: 3, 99999: 1} {
			want = append(want, c.name+"\t"+fmt.Sprintf(c.record, zipCode, people))
		}
	}
	expectLines(t, reader.run(t, nil, paths...), want)
}
