// Package staging makes file output appear whole or not at all. Sinks write to a
// temporary folder, each attempt at a path of its own, and one last step moves
// the files of the attempts that succeeded into place.
package staging

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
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
// It can travel in a DoFn. Most sinks need only [Write]; one that names its own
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

// A File is staged and complete, and waits for [Commit].
type File struct {
	Path string
	// Name is the file's path within the output folder, such as "part-r-00000" or
	// "part-r-00000/index". Its first element must be a Hadoop part name.
	Name string
	Size int64
}

// A Writer writes one staged file. It is not buffered.
type Writer struct {
	w      io.WriteCloser
	cancel context.CancelFunc
	staged File
	output string
}

// Create starts a staged file. Each call has a path of its own, so a bundle that
// is retried does not disturb the files of another attempt.
func (d Destination) Create(ctx context.Context, name string) (*Writer, error) {
	system, err := vfs.Of(d.Path)
	if err != nil {
		return nil, err
	}
	path := vfs.Join(d.temporary(), d.Job+"/"+randomName())
	ctx, cancel := context.WithCancel(ctx)
	w, err := system.Create(ctx, path)
	if err != nil {
		cancel()
		return nil, cannotWrite(d.Path, err)
	}
	// A failed bundle is not told; the end of its context closes the file.
	w = &closeOnce{WriteCloser: w}
	context.AfterFunc(ctx, func() { _ = w.Close() })
	return &Writer{w: w, cancel: cancel, staged: File{Path: path, Name: name}, output: d.Path}, nil
}

// cannotWrite names the output that the user chose, rather than a staged file.
func cannotWrite(output string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", output, err)
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	w.staged.Size += int64(n)
	if err != nil {
		err = cannotWrite(w.output, err)
	}
	return n, err
}

// Finish stores the file. The sink emits the result, for [Commit].
func (w *Writer) Finish() (File, error) {
	defer w.cancel()
	if err := w.w.Close(); err != nil {
		return File{}, cannotWrite(w.output, err)
	}
	return w.staged, nil
}
