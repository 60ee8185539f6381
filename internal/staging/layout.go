package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/vfs"
)

// A job stages its files in a folder of its own below temporaryName, and moves
// them into place when it has them all. successName is written last. It holds
// successPrefix, which carries the version of this layout, and the dataset's id.
const (
	temporaryName = "_temporary"
	successName   = "_SUCCESS"
	successPrefix = "sheaf-dataset/1 "
)

var partName = regexp.MustCompile(`^part-([mr]-)?[0-9]{5,}(\.[0-9A-Za-z]+)*$`)

func isPart(name string) bool { return strings.HasPrefix(name, "part-") && partName.MatchString(name) }

// unfinished reports whether a folder holds the output of a job that has not ended well.
func unfinished(children []vfs.Entry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(children, func(e vfs.Entry) bool { return vfs.Base(e.Path) == name })
	}
	return has(temporaryName) && !has(successName)
}

// CheckFinished refuses a folder, given with its children, that holds the output
// of a job that has not ended well.
func CheckFinished(dir string, children []vfs.Entry) error {
	if unfinished(children) {
		return errUnfinished(dir)
	}
	return nil
}

func errUnfinished(dir string) error {
	return fmt.Errorf("%s is the output of a job that has not finished: it has %s and no %s", dir, temporaryName, successName)
}

// MarkDatasets gives part files the id that their folder's _SUCCESS holds.
func MarkDatasets(ctx context.Context, system vfs.FileSystem, found []vfs.File) (err error) {
	datasets := map[string]string{}
	for i, file := range found {
		if !isPart(vfs.Base(file.Path)) {
			continue
		}
		dir := vfs.Dir(file.Path)
		if _, ok := datasets[dir]; !ok {
			if datasets[dir], err = readDataset(ctx, system, dir); err != nil {
				return err
			}
		}
		found[i].Dataset = datasets[dir]
	}
	return nil
}

// readDataset returns the id of the output in a folder, or "" if it has none.
func readDataset(ctx context.Context, system vfs.FileSystem, dir string) (string, error) {
	marker, err := system.Stat(ctx, vfs.Join(dir, successName))
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := system.Stat(ctx, vfs.Join(dir, temporaryName)); err == nil {
			return "", errUnfinished(dir)
		}
		return "", nil
	} else if err != nil || marker.Size == 0 {
		return "", err
	}
	r, err := system.Open(ctx, marker.File, 0, min(marker.Size, 256))
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	if id, ours := strings.CutPrefix(string(text), successPrefix); ours {
		return strings.TrimSpace(id), err
	}
	return "", err
}
