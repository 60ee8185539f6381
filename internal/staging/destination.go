// Package staging makes file output appear whole or not at all. Sinks write to a
// temporary folder, each attempt at a path of its own, and one last step moves
// the files of the attempts that succeeded into place.
package staging

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/vfs"
)

// Options say what an output path stands for, and whether it may exist.
type Options struct {
	// Overwrite replaces existing output, once the new output is whole.
	Overwrite bool
	// Folder makes the path a folder of part files, whatever its extension.
	Folder bool
}

// formatExtensions make a path one file rather than a folder.
var formatExtensions = strings.Fields(`.avro .csv .json .jsonl .jsonld .n3 .ndjson .nq .nquads .nt .ntriples
	.owl .rdf .rdfs .rj .seq .tab .text .trig .trix .tsv .ttl .txt .xml`)

// IsOneFile reports whether an output path stands for one file: it ends in the
// extension of a format or of a compression. Any other path is a folder.
func IsOneFile(path string) bool {
	return !strings.HasSuffix(path, "/") &&
		(compression.OfName(path) != nil || slices.Contains(formatExtensions, strings.ToLower(filepath.Ext(path))))
}

// A Destination is a checked output path, with a place to stage files for it.
// It can travel in a DoFn. Most sinks need only files.Write; one that names its own
// files calls [Destination.Create] for each, and then [Commit].
type Destination struct {
	Path    string
	OneFile bool
	// Job tells this job's staged files from those that others left.
	Job string
	// Fresh says that the path did not exist, so a failed job removes it.
	Fresh bool
}

// NewDestination checks that a job may write to path.
func NewDestination(ctx context.Context, path string, opts Options) (Destination, error) {
	d := Destination{Path: path, OneFile: !opts.Folder && IsOneFile(path), Job: randomName()}
	system, err := vfs.Of(path)
	if err != nil {
		return d, err
	}
	if path == "" {
		return d, errors.New("the output needs a path")
	}
	entry, err := system.Stat(ctx, path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		d.Fresh = true
		return d, nil
	case err != nil:
		return d, err
	case d.OneFile && (entry.IsDir || entry.Version == vfs.Special):
		return d, fmt.Errorf("%s exists and is not a file", path)
	case !d.OneFile && !entry.IsDir:
		return d, fmt.Errorf("%s exists and is not a folder; an output is one file only if it ends in a format's extension", path)
	case opts.Overwrite:
		return d, nil
	case !d.OneFile:
		children, err := system.List(ctx, path)
		if err != nil || len(children) == 0 || unfinished(children) {
			return d, err
		}
	}
	return d, fmt.Errorf("%s: %w; pass --overwrite to replace it", path, fs.ErrExist)
}

func randomName() string { return strings.ToLower(rand.Text()[:16]) }

// temporary returns the folder in which all jobs for this path stage their files.
func (d Destination) temporary() string {
	if d.OneFile {
		return vfs.Dir(d.Path) + "." + vfs.Base(d.Path) + temporaryName
	}
	return vfs.Join(d.Path, temporaryName)
}
