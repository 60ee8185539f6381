package files

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
)

func init() {
	RegisterFormat[textFormat]()
	batch.RegisterPack[*lineChunks]()
	batch.RegisterUnpack[*lineChunks]()
}

// ReadLines returns the lines of the files that the patterns [Match], as a
// PCollection of string, without their "\n" or "\r\n".
func ReadLines(s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("files.ReadLines")
	inputs, err := Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	chunks, err := Read(s, inputs, textFormat{}, "files", opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s, chunks, &lineChunks{})
}

// WriteLines writes a PCollection of string, one a line, as [Write] does. A
// string that holds "\n" fails the job.
func WriteLines(s beam.Scope, lines beam.PCollection, path string, opts WriteOptions) error {
	s = s.Scope("files.WriteLines")
	chunks, err := batch.Pack(s, lines, &lineChunks{})
	if err != nil {
		return fmt.Errorf("files.WriteLines: %w", err)
	}
	return Write(s, chunks, path, Framing{}, opts)
}

type textFormat struct{}

func (textFormat) Splittable(File) bool { return true }

func (textFormat) Read(_ context.Context, split *Split[[]byte]) error {
	return split.Lines(func(block *Block, out *Results[[]byte]) error { return out.Emit(bytes.Clone(block.Data)) })
}

type lineChunks struct{ chunk []byte }

func (*lineChunks) Unpack(chunk []byte, emit func(string)) error {
	for line := range strings.Lines(string(chunk)) {
		if line, ended := strings.CutSuffix(line, "\n"); ended {
			emit(strings.TrimSuffix(line, "\r"))
		} else {
			emit(line)
		}
	}
	return nil
}

func (p *lineChunks) Add(line string) (bool, error) {
	if strings.Contains(line, "\n") {
		return false, fmt.Errorf("cannot write %.80q as one line", line)
	}
	p.chunk = append(append(p.chunk, line...), '\n')
	return len(p.chunk) >= batch.TargetSize, nil
}

func (p *lineChunks) Take() (chunk []byte) {
	chunk, p.chunk = p.chunk, make([]byte, 0, cap(p.chunk))
	return chunk
}
