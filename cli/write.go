package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/sheaf/sheaf/internal/vfs"
)

// writeFile replaces a small file, such as a report, on any file system.
func writeFile(ctx context.Context, path string, data []byte) error {
	system, err := vfs.Of(path)
	if err != nil {
		return err
	}
	w, err := system.Create(ctx, path)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}

// checkWritable tries a path for writeFile, and leaves what is there alone.
func checkWritable(ctx context.Context, path string) error {
	system, err := vfs.Of(path)
	if err != nil {
		return err
	}
	switch entry, err := system.Stat(ctx, path); {
	case err == nil && entry.IsDir:
		return fmt.Errorf("%s is a folder, not a file", path)
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := writeFile(ctx, path, nil); err != nil {
		return err
	}
	return system.RemoveAll(ctx, path)
}
