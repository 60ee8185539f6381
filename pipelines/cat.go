package pipelines

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/pipelines/internal/dump"
)

// Cat writes SequenceFiles, MapFiles and Avro container files as JSON Lines.
type Cat struct {
	// Inputs are files, folders or globs.
	Inputs []string
	// Output is a file or a folder. The default is standard output.
	Output string

	Read  files.ReadOptions
	Write files.WriteOptions
}

// Build adds the job to a pipeline.
func (c Cat) Build(s beam.Scope) error {
	lines, err := dump.Read(s, c.Inputs, c.Read)
	if err != nil {
		return err
	}
	return files.Write(s, lines, c.Output, files.Framing{Extension: ".jsonl"}, c.Write)
}
