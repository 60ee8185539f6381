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
	"path"
	"strings"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/vfs"
)

// A File is a file as it was when it was matched: its Path as the user spelt it,
// its Size, and its Version, which is the modification time, generation or entity
// tag. Its ID method returns 16 hex digits that identify its contents; the parts
// of one output of [Write] share theirs.
type File = vfs.File

// ErrChanged is the error for a file that changed after it was matched.
var ErrChanged = vfs.ErrChanged

// Extension returns the extension that names a path's format, in lower case:
// ".nt" for both "a.NT" and "a.nt.gz".
func Extension(name string) string {
	name = vfs.Base(name)
	if compression.OfName(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ToLower(path.Ext(name))
}
