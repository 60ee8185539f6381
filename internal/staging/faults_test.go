package staging_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// fillingDisk serves local files as filling://, and is full after some steps.
type fillingDisk struct {
	vfs.FileSystem
	steps atomic.Int64
}

var disk fillingDisk

func init() {
	disk.FileSystem, _ = vfs.Of("")
	vfs.Register("filling", &disk)
}

func local(path string) string { return strings.TrimPrefix(path, "filling://") }

func (d *fillingDisk) step() error {
	if d.steps.Add(-1) < 0 {
		return syscall.ENOSPC
	}
	return nil
}

func (d *fillingDisk) Stat(ctx context.Context, path string) (vfs.Entry, error) {
	return d.FileSystem.Stat(ctx, local(path))
}

func (d *fillingDisk) List(ctx context.Context, dir string) ([]vfs.Entry, error) {
	return d.FileSystem.List(ctx, local(dir))
}

func (d *fillingDisk) Rename(ctx context.Context, from, to string) error {
	return d.FileSystem.Rename(ctx, local(from), local(to))
}

func (d *fillingDisk) RemoveAll(ctx context.Context, path string) error {
	return d.FileSystem.RemoveAll(ctx, local(path))
}

func (d *fillingDisk) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	if err := d.step(); err != nil {
		// There was room for the output's folder, and no more.
		if folder, _, ok := strings.Cut(local(path), "/_temporary/"); ok {
			_ = os.Mkdir(folder, 0o777)
		}
		return nil, err
	}
	w, err := d.FileSystem.Create(ctx, local(path))
	return fillingFile{w}, err
}

type fillingFile struct{ io.WriteCloser }

func (f fillingFile) Write(p []byte) (int, error) {
	if err := disk.step(); err != nil {
		return 0, err
	}
	return f.WriteCloser.Write(p)
}

func (f fillingFile) Close() error { return cmp.Or(f.WriteCloser.Close(), disk.step()) }

// describe lists all that is below dir, with the text of the output files.
func describe(t *testing.T, dir string) (all string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		all += path + " "
		if text, _ := os.ReadFile(filepath.Join(dir, path)); filepath.Base(path) != "_SUCCESS" {
			all += string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestDiskThatFillsAtAnyStepChangesNoOutput(t *testing.T) {
	dir := t.TempDir()
	write := func(steps int64, line string, names ...string) error {
		disk.steps.Store(steps)
		_, err := testkit.Try(t, "direct", func(s beam.Scope) (err error) {
			for _, name := range names {
				err = errors.Join(err, files.WriteLines(s, beam.Create(s, line), "filling://"+dir+"/"+name, files.WriteOptions{Overwrite: true}))
			}
			return err
		})
		return err
	}
	if err := write(math.MaxInt64, "old", "a.txt", "b"); err != nil {
		t.Fatal(err)
	}
	before := describe(t, dir)
	for steps := int64(0); ; steps++ {
		err := write(steps, "new", "a.txt", "b", "c")
		if err == nil {
			break
		}
		if after := describe(t, dir); !errors.Is(err, syscall.ENOSPC) || strings.Count(err.Error(), "cannot write") != 1 || after != before {
			t.Fatalf("after %d steps: error %v, and the files %q", steps, err, after)
		}
	}
	if got, want := describe(t, dir), ". a.txt new\nb b/_SUCCESS b/part-00000 new\nc c/_SUCCESS c/part-00000 new\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
