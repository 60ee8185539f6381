// Package contract is the test suite that every vfs.FileSystem passes.
package contract

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
)

// A Target is a place in a registered file system.
type Target struct {
	// Root is an empty folder, such as "gs://bucket/test".
	Root string
	// Fetched returns the bytes that the server has sent so far. Nil skips the
	// test of ranged reads.
	Fetched func() int64
}

// Run tests the file system, alone and under pipelines. The package's TestMain
// must call testkit.Main.
func Run(t *testing.T, target Target) {
	system, err := vfs.Of(target.Root)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]func(place){
		"StatAndList":    testStatAndList,
		"Missing":        testMissing,
		"Ranges":         testRanges,
		"LargeFile":      testLargeFile,
		"OddNames":       testOddNames,
		"Changed":        testChanged,
		"Rename":         testRename,
		"RemoveAll":      testRemoveAll,
		"Match":          testMatch,
		"WriteThenRead":  testWriteThenRead,
		"FailedJob":      testFailedJob,
		"HundredSplits":  testHundredSplits,
		"AbandonedWrite": testAbandonedWrite,
	} {
		t.Run(name, func(t *testing.T) {
			test(place{t, system, Target{vfs.Join(target.Root, name), target.Fetched}})
		})
	}
}

// A place is one test's own folder.
type place struct {
	*testing.T
	system vfs.FileSystem
	Target
}

func (p place) path(name string) string { return vfs.Join(p.Root, name) }

func (p place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p place) equal(what string, got, want []string) {
	p.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		p.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p place) put(name, data string) files.File {
	p.Helper()
	w, err := p.system.Create(p.Context(), p.path(name))
	p.must(err)
	_, err = io.WriteString(w, data)
	p.must(errors.Join(err, w.Close()))
	return p.stat(name).File
}

func (p place) stat(name string) vfs.Entry {
	p.Helper()
	entry, err := p.system.Stat(p.Context(), p.path(name))
	p.must(err)
	return entry
}

func (p place) read(file files.File, offset, length int64) (string, error) {
	r, err := p.system.Open(p.Context(), file, offset, length)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

func (p place) holds(name, want string) {
	p.Helper()
	file := p.stat(name).File
	if got, err := p.read(file, 0, file.Size); err != nil || got != want {
		p.Errorf("%s holds %d bytes, %.40q (%v); want %d, %.40q", name, len(got), got, err, len(want), want)
	}
}

func (p place) lacks(name string) {
	p.Helper()
	if _, err := p.system.Stat(p.Context(), p.path(name)); !errors.Is(err, fs.ErrNotExist) {
		p.Errorf("Stat(%s) = %v, want that it does not exist", name, err)
	}
}

// names lists a folder, with "/" after each child that is one.
func (p place) names(dir string) (names []string) {
	p.Helper()
	children, err := p.system.List(p.Context(), p.path(dir))
	p.must(err)
	for _, child := range children {
		name := vfs.Base(child.Path)
		if want := p.stat(vfs.Join(dir, name)); child != want {
			p.Errorf("List gives %+v, and Stat %+v", child, want)
		}
		if child.IsDir {
			name += "/"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func testStatAndList(p place) {
	if file := p.put("a", "four"); file.Path != p.path("a") || file.Size != 4 || file.Version == "" {
		p.Errorf("Stat = %+v", file)
	}
	p.put("ab", "")
	p.put("dir/deep/c", "c")
	p.equal("root", p.names(""), []string{"a", "ab", "dir/"})
	p.equal("folder", p.names("dir"), []string{"deep/"})
	p.equal("folder with a slash", p.names("dir/deep/"), []string{"c"})
	p.holds("ab", "")
}

func testMissing(p place) {
	p.put("prefix", "x")
	p.lacks("pre")
	_, listErr := p.system.List(p.Context(), p.path("none"))
	_, readErr := p.read(files.File{Path: p.path("none"), Size: 1, Version: "1"}, 0, 1)
	renameErr := p.system.Rename(p.Context(), p.path("none"), p.path("prefix"))
	for call, err := range map[string]error{"List": listErr, "Open": readErr, "Rename": renameErr} {
		if !errors.Is(err, fs.ErrNotExist) {
			p.Errorf("%s = %v, want fs.ErrNotExist", call, err)
		}
	}
	p.holds("prefix", "x")
}

func testRanges(p place) {
	const data = "01234"
	file := p.put("a", data)
	for start := range file.Size + 1 {
		for end := start; end <= file.Size; end++ {
			if got, err := p.read(file, start, end-start); err != nil || got != data[start:end] {
				p.Errorf("[%d, %d) = %q, %v", start, end, got, err)
			}
		}
	}
}

// large is more than a client buffers for one request.
func large() string {
	data := make([]byte, 17<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func testLargeFile(p place) {
	data := large()
	p.put("a", data)
	p.must(p.system.Rename(p.Context(), p.path("a"), p.path("b")))
	p.holds("b", data)
}

func testOddNames(p place) {
	for _, name := range []string{"a b", "a+b", "100%25", "a#b", "a?b=c&d", "zürich"} {
		p.put("from/"+name, name)
		p.must(p.system.Rename(p.Context(), p.path("from/"+name), p.path(name+"/"+name)))
		p.equal("listing", p.names(name), []string{name})
		p.holds(name+"/"+name, name)
	}
}

func testChanged(p place) {
	for _, replacement := range []string{"longer than before", "s"} {
		file := p.put("a", "the first")
		p.put("b", replacement)
		p.must(p.system.Rename(p.Context(), p.path("b"), p.path("a")))
		if got, err := p.read(file, 4, 5); !errors.Is(err, files.ErrChanged) {
			p.Errorf("reading a replaced file gave %q, %v", got, err)
		}
	}
}

func testRename(p place) {
	p.put("a", "new")
	p.put("b", "old")
	p.must(p.system.Rename(p.Context(), p.path("a"), p.path("b")))
	p.must(p.system.Rename(p.Context(), p.path("b"), p.path("x/y/z")))
	p.holds("x/y/z", "new")
	p.equal("root", p.names(""), []string{"x/"})
}

func testRemoveAll(p place) {
	for _, name := range []string{"dir/a", "dir/deep/b", "dir2/a", "directory", "file", "file2"} {
		p.put(name, name)
	}
	for _, name := range []string{"dir", "file", "none"} {
		p.must(p.system.RemoveAll(p.Context(), p.path(name)))
	}
	p.equal("root", p.names(""), []string{"dir2/", "directory", "file2"})
}

// An abandoned file may be left in part, but then Close must not call it stored.
func testAbandonedWrite(p place) {
	for name, data := range map[string]string{"small": "x", "large": large()} {
		ctx, cancel := context.WithCancel(p.Context())
		w, err := p.system.Create(ctx, p.path(name))
		p.must(err)
		_, err = io.WriteString(w, data)
		p.must(err)
		cancel()
		if w.Close() == nil {
			p.holds(name, data)
		}
	}
}

func testMatch(p place) {
	for _, name := range []string{"a.nt", "b.csv", "_hidden.nt", "2024/c.nt", "2024/01/d.nt"} {
		p.put(name, name)
	}
	for pattern, want := range map[string]string{
		"":        "2024/01/d.nt 2024/c.nt a.nt b.csv",
		"2024":    "2024/01/d.nt 2024/c.nt",
		"*.nt":    "a.nt",
		"?.csv":   "b.csv",
		"**/*.nt": "2024/01/d.nt 2024/c.nt a.nt",
	} {
		matched, err := files.Match(p.Context(), p.path(pattern))
		p.must(err)
		var got []string
		for _, file := range matched {
			got = append(got, strings.TrimPrefix(file.Path, p.path("")))
		}
		p.equal(pattern, got, strings.Fields(want))
	}
}
