package vfs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/job"
)

// A File is a file as it was when it was matched.
type File struct {
	// Path is the file's path, spelt as the user gave it.
	Path string
	Size int64
	// Version is the modification time, generation or entity tag. Reading fails
	// if it changes.
	Version string
	// Dataset is shared by the parts of one output, and is otherwise empty.
	Dataset string `json:",omitempty"`
	// Location is the path made absolute, with its links resolved. files.Match sets it.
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

// PlaceOf describes a path to the runner.
func PlaceOf(path string) job.Place { return File{Path: path}.place() }

func (f File) place() job.Place {
	place := job.Place{Name: f.Path, Path: f.location()}
	if scheme(f.Path) == "file" {
		place.Fix = "use a gs://, s3:// or hdfs:// path"
	}
	return place
}

// Declare tells the runner that a DoFn reads these files. Call it from the
// DoFn's Describe method.
func Declare(plan *job.Plan, inputs ...File) {
	plan.Reads = slices.Grow(plan.Reads, len(inputs))
	for _, file := range inputs {
		plan.Reads = append(plan.Reads, file.place())
	}
}
