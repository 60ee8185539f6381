package staging

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/internal/job"
)

func TestEveryBundleOfTheSinkMayRunTwice(t *testing.T) {
	t.Run("published at once", func(t *testing.T) { runTwice(t.Context(), t, new(job.Run)) })
	t.Run("published at the end", func(t *testing.T) {
		run := new(job.Run)
		runTwice(run.Context(t.Context()), t, run)
	})
}

func runTwice(ctx context.Context, t *testing.T, run *job.Run) {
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
			if err := (&commitFn{To: to, Framing: &framing}).commit(ctx, slices.Clone(kept)); err != nil {
				t.Fatal(err)
			}
		}
		if err := run.Publish(ctx); err != nil {
			t.Fatal(err)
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
