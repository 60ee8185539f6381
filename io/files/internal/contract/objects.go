package contract

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/vfs"
)

// RunObjectStore tests what is particular to object stores, in an existing bucket
// such as "gs://bucket". After cutAfter(n) the server must break every response
// at n bytes, until cutAfter(0).
func RunObjectStore(t *testing.T, bucket string, cutAfter func(int64)) {
	system, err := vfs.Of(bucket)
	if err != nil {
		t.Fatal(err)
	}
	run := func(name string, test func(place)) {
		t.Run(name, func(t *testing.T) { test(place{t, system, Target{Root: vfs.Join(bucket, name)}}) })
	}
	run("CutTransfer", func(p place) {
		data := large()[:1<<20]
		p.put("a", data)
		cutAfter(100_000)
		defer cutAfter(0)
		p.holds("a", data)
	})
	run("FolderMarkers", func(p place) {
		p.put("dir_$folder$", "")
		p.put("dir/a", "a")
		p.equal("root", p.names(""), []string{"dir/"})
	})
	run("WrongBucket", func(p place) {
		for path, want := range map[string]string{
			bucket + "-typo/out":                         "the bucket does not exist",
			strings.TrimSuffix(bucket, vfs.Base(bucket)): "names no bucket",
		} {
			_, err := staging.NewDestination(p.Context(), path, staging.Options{})
			if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
				p.Errorf("%s: got %v, want %q", path, err, want)
			}
		}
	})
	run("WholeBucket", func(p place) {
		p.put("a", "a")
		if err := system.RemoveAll(p.Context(), bucket+"/"); err == nil {
			p.Error("RemoveAll took a bucket")
		}
		p.holds("a", "a")
	})
}
