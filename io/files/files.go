// Package files matches, reads and writes files for Beam pipelines. Every file
// format in sheaf is a codec over it.
//
// [Match] finds files, and [Read] cuts them into splits for a [Format]. [Write]
// takes encoded chunks and makes them appear whole or not at all. [Rejects] keeps
// the records that a job skips. [ReadLines] and [WriteLines] do all this for
// plain text.
//
// Input may be compressed with gzip, bzip2, zstd, xz or zlib, which is told by
// its first bytes and not by its name.
//
// Local paths are built in. Other file systems register by blank import of the
// subpackages gcs (gs://), s3 (s3://) and hdfs (hdfs://).
package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/io/files/internal/compression"
)

// A File is a file as it was when it was matched.
type File struct {
	// Path is the file's path, spelt as the user gave it.
	Path string
	Size int64
	// Version is the modification time, generation or entity tag. Reading fails
	// if it changes.
	Version string
	// Dataset is shared by the parts of one output of [Write], and is otherwise empty.
	Dataset string `json:",omitempty"`
	// Location is the path made absolute, with its links resolved. [Match] sets it.
	Location string `json:",omitempty"`
}

func (f File) location() string {
	if f.Location == "" {
		return canonical(f.Path)
	}
	return f.Location
}

// ID returns 16 hex digits that identify the file's contents by its location,
// size and version. The parts of one output share their ID.
func (f File) ID() string {
	identity := f.Dataset
	if identity == "" {
		identity = fmt.Sprintf("%s\x00%d\x00%s", f.location(), f.Size, f.Version)
	}
	sum := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(sum[:8])
}

// Extension returns the extension that names a path's format, in lower case:
// ".nt" for both "a.NT" and "a.nt.gz".
func Extension(name string) string {
	name = Base(name)
	if compression.OfName(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ToLower(path.Ext(name))
}

// Base returns the last element of a path or URL.
func Base(name string) string { return path.Base(filepath.ToSlash(name)) }

// Join appends a relative path to a folder. Unlike path.Join it keeps the
// double slash of a URL.
func Join(dir, name string) string {
	if dir == "" || strings.HasSuffix(dir, "/") {
		return dir + name
	}
	return dir + "/" + name
}

// Dir returns the folder that holds a path, with its final slash, or "" for the
// working folder.
func Dir(name string) string {
	dir, _ := path.Split(filepath.ToSlash(name))
	return dir
}
