package staging

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestEveryBundleOfTheSinkMayRunTwice(t *testing.T) {
	for _, name := range []string{"out.txt", "out"} {
		dir := t.TempDir()
		to, err := NewDestination(t.Context(), filepath.Join(dir, name), Options{})
		if err != nil {
			t.Fatal(err)
		}
		framing := Framing{Header: []byte("<"), Separator: []byte(", "), Footer: []byte(">")}
		fn := &shardFn{To: to, Framing: framing}
		var kept []File
		for _, chunk := range []string{"a", "b", "c"} {
			// The runner drops the output of all attempts but the last.
			for _, emit := range []func(File){nil, func(File) {}, func(s File) { kept = append(kept, s) }} {
				fn.StartBundle(emit)
				if err = fn.ProcessElement(t.Context(), []byte(chunk), emit); err == nil && emit != nil {
					err = fn.FinishBundle(t.Context(), emit)
				}
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		for range 2 {
			if err := (&commitFn{To: to, Framing: &framing}).commit(t.Context(), slices.Clone(kept)); err != nil {
				t.Fatal(err)
			}
		}
		var got string
		written, err := filepath.Glob(to.Path + "/part-*")
		for _, path := range append(written, to.Path) {
			data, _ := os.ReadFile(path)
			got += string(data)
		}
		_, leftover := os.Stat(to.temporary())
		if want := map[string]string{"out.txt": "<a, b, c>", "out": "<a><b><c>"}[name]; err != nil || got != want || leftover == nil {
			t.Errorf("%s: got %q, want %q; error %v, staging folder: %v", name, got, want, err, leftover)
		}
	}
}
