package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sheaf/sheaf/io/table"
)

// lower changes a limit for the length of a test.
func lower(t testing.TB, limit *int, to int) {
	old := *limit
	*limit = to
	t.Cleanup(func() { *limit = old })
}

func footprintOf(t *testing.T, s *store, name string) footprint {
	t.Helper()
	info, err := s.table(name)
	must(t, err)
	f, err := s.footprint(info)
	must(t, err)
	return f
}

// awkward returns puts whose rows repeat, share prefixes of up to twice maxBound
// and hold zeros, and some of whose values are not stored inline.
func awkward(random *rand.Rand, name string, stem int, want map[string]string) *table.Mutations {
	m := &table.Mutations{Table: name}
	for range 1 + random.IntN(400) {
		row := bytes.Repeat([]byte("k"), 1+stem*random.IntN(3))
		for range random.IntN(8) {
			row = append(row, []byte{0, 1, 0xff}[random.IntN(3)])
		}
		value := fmt.Sprint(random.Uint32())
		if random.IntN(300) == 0 {
			value += strings.Repeat("v", maxInline-len(value)+random.IntN(2))
		}
		m.Put(row, "f", nil, 1, []byte(value))
		want[string(row)] = value
	}
	return m
}

func TestLoadsKeepTheLastPutAndDoNotOverlap(t *testing.T) {
	lower(t, &maxRun, 1)
	lower(t, &spillBlock, 200)
	lower(t, &maxRuns, 20)
	for seed := range uint64(12) {
		s, ctx, random := create(t), t.Context(), rand.New(rand.NewPCG(seed, 0))
		must(t, s.CreateTable(ctx, schemaOf("u"), nil))
		want, runs := map[string]map[string]string{"t": {}, "u": {}}, 1+int(seed*seed/3)
		w := s.NewWriter()
		for range runs {
			for name := range want {
				must(t, w.Write(ctx, awkward(random, name, []int{3, maxBound - 4}[seed%2], want[name])))
			}
		}
		must(t, w.Flush(ctx), w.Close())
		for name := range want {
			if got := contents(t, s, name); !maps.Equal(got, want[name]) {
				t.Errorf("seed %d: the %d rows of %s are not the %d that were put last", seed, len(got), name, len(want[name]))
			}
			if f, most := footprintOf(t, s, name), (runs+maxRuns-1)/maxRuns; f.depth > most {
				t.Errorf("seed %d: %d runs left %+v", seed, runs, f)
			}
		}
	}
}

func TestManyLoadsLeaveBoundedOverlap(t *testing.T) {
	dir, ctx, want, deepest := t.TempDir(), t.Context(), map[string]string{}, 0
	for timestamp := range int64(maxDepth + 3) {
		s, err := open(dir, vfs.Default)
		must(t, err)
		if timestamp == 0 {
			// Only overlap can cause a rewrite of a table that was once so large.
			must(t, s.CreateTable(ctx, schemaOf("t"), nil), s.publish(func(c *catalog) {
				info := c.Tables["t"]
				info.Settled = footprint{Files: 1000, Bytes: 1 << 40}
				c.Tables["t"] = info
			}))
		}
		if !maps.Equal(want, contents(t, s, "t")) {
			t.Fatalf("wrong rows after %d loads", timestamp)
		}
		deepest = max(deepest, footprintOf(t, s, "t").depth)
		w := s.NewWriter()
		must(t, w.Write(ctx, noise("t", timestamp, want)), w.Flush(ctx), w.Close(), s.Close())
	}
	if deepest != maxDepth {
		t.Errorf("up to %d files overlapped, want %d", deepest, maxDepth)
	}
}

func TestRewriteInPartsKeepsEveryRow(t *testing.T) {
	s, ctx, want := create(t), t.Context(), map[string]string{}
	w, m := s.NewWriter(), &table.Mutations{Table: "t"}
	for i := range 4000 {
		want[fmt.Sprint(i)] = strings.Repeat(fmt.Sprint(i), 1000)
		m.Put(fmt.Append(nil, i), "f", nil, 1, []byte(want[fmt.Sprint(i)]))
	}
	must(t, w.Write(ctx, m), w.Flush(ctx), w.Close())
	must(t, s.SetFamily(ctx, "t", table.Family{Name: "g"}), s.DeleteFamily(ctx, "t", "g"))
	if f := footprintOf(t, s, "t"); f.Files < 2 || f.depth != 1 || !maps.Equal(want, contents(t, s, "t")) {
		t.Errorf("the table has %+v, or rows are wrong", f)
	}
}

func TestFailedMergeLeavesNothing(t *testing.T) {
	for _, fault := range []string{"checksum", context.Canceled.Error()} {
		s := create(t)
		ctx, cancel := context.WithCancel(t.Context())
		w := s.NewWriter().(*writer)
		must(t, w.Write(ctx, noise("t", 1, map[string]string{})), w.dispatch(ctx, "t"), w.sorting.Drain(ctx, nil))
		var err error
		if fault == "checksum" {
			_, err = w.spill.file.WriteAt([]byte("damage"), 100)
			must(t, err)
			err = w.Flush(ctx)
		} else {
			cancel()
			_, err = s.stage(ctx, w.spill.merge(w.loads["t"].runs, 1))
		}
		cancel()
		if err = errors.Join(err, w.Close()); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
		if left, _ := os.ReadDir(filepath.Join(s.dir, stagingDir)); len(left) > 0 || len(contents(t, s, "t")) > 0 {
			t.Errorf("after %s there are rows, or %v", fault, left)
		}
	}
}

func TestClosingDoesNotRepeatACancelledRewrite(t *testing.T) {
	s, err := open(t.TempDir(), vfs.Default)
	must(t, err)
	must(t, s.CreateTable(t.Context(), schemaOf("t"), nil))
	w := s.NewWriter()
	must(t, w.Write(t.Context(), noise("t", 1, map[string]string{})), w.Flush(t.Context()), w.Close())
	// Forgetting its settled size makes the table due for a rewrite.
	must(t, s.publish(func(c *catalog) { c.Tables["t"] = tableInfo{ID: c.LastID, Families: c.Tables["t"].Families} }))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	s.tidy(cancelled, "t", noLoad, anyDepth)
	staged := s.staged.Load()
	if must(t, s.Close()); s.staged.Load() != staged {
		t.Error("closing rewrote the table")
	}
}
