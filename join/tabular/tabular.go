// Package tabular joins files of rows by key columns. It is what "sheaf join"
// runs, and is much quicker than reading rows as elements and joining those.
//
// Inputs are CSV, TSV, JSON Lines, Avro container files and SequenceFiles, in any
// mix. Keys are compared as text, exactly, and a key with an empty part matches
// nothing. Values pass through unchanged.
package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/join/internal/engine"
)

// Input is one side of a join.
type Input struct {
	// Path is a file, a folder or a glob. All its files have the same columns.
	Path string
	// Key names the key's columns. A number that is not a column's name is a
	// position, counted from 1.
	Key []string
	// Format defaults to what the first file's name or first bytes show.
	Format Format
	// Text overrides what is otherwise detected in CSV and TSV files.
	Text delimited.Options
	// Members are the columns of JSON Lines. By default they are found by reading
	// the input's first 256 MiB. A record with another member is a bad record.
	Members []string
}

// Options are the options of [Join]. The zero value is an inner join.
type Options struct {
	Kind Kind
	// Format is the output's. It defaults to the one that the output's extension
	// names, and else to the first input's.
	Format Format
	// OmitHeader leaves the header out of CSV and TSV output.
	OmitHeader bool
	// SplitSize is as in [files.ReadOptions].
	SplitSize int64
	// Join tunes the join. Its Sizes default to the files' own, and its Rejects
	// also take the inputs' bad records.
	Join  join.Options
	Write files.WriteOptions
}

// Each of these counters, followed by an input's path, is reported in the group
// "join" beside those of package join.
const (
	CounterRows      = "ROWS:"
	CounterEmptyKeys = "EMPTY_KEYS:"
)

// Join joins two or more inputs and writes the result as [files.Write] does. It
// reads the start of each input at once, to learn its columns.
//
// A row of the result holds the key, under the first input's names for it, and
// then each input's other columns. A name that would occur twice is prefixed with
// its file's, as in "soil.value".
func Join(s beam.Scope, inputs []Input, output string, opts Options) error {
	s = s.Scope("tabular.Join")
	kind, err := ParseKind(string(cmp.Or(opts.Kind, Inner)))
	if err != nil {
		return err
	}
	tables, err := openTables(context.Background(), inputs)
	if err != nil {
		return err
	}
	format, err := ParseFormat(string(cmp.Or(opts.Format, formatOfPath(output), tables[0].Format)))
	if err != nil {
		return err
	}
	layout, err := newLayout(tables, kinds[kind], format, opts.Join.MaxValuesPerKey > 0)
	if err != nil {
		return err
	}
	framing, err := layout.frame(output, &opts)
	if err != nil {
		return err
	}
	plan, err := newPlan(tables, layout, opts.Join)
	if err != nil {
		return err
	}

	var written []beam.PCollection
	read := func(i int, ready func() beam.PCollection) (batches beam.PCollection, err error) {
		s, t := s.Scope(fmt.Sprint("Input", i+1)), tables[i]
		rows, how := &rowFormat{Table: t.shape, Layout: layout, Source: i}, files.ReadOptions{SplitSize: opts.SplitSize, Rejects: opts.Join.Rejects}
		if ready == nil {
			batches, err = files.Read(s, t.files, rows, engine.Group, how)
		} else {
			batches, err = files.ReadAfter(s, ready(), t.files, rows, engine.Group, how)
		}
		if err != nil {
			return batches, err
		}
		keyed, unkeyed := beam.ParDo2(s, &sortFn{}, batches)
		written = append(written, unkeyed)
		return engine.Partition(s, plan, i, keyed)
	}
	joined, err := engine.Join(s, plan, read, &rowLogic{layout}, reflect.TypeFor[bool](), reflect.TypeFor[[]byte](), opts.Join.Rejects)
	if err != nil {
		return err
	}
	chunks := beam.Flatten(s, append(written, beam.DropKey(s, joined))...)
	if opts.Write.Compression == "" && !compressed(output) {
		chunks = staging.Recycle(s, chunks)
	}
	return files.Write(s, chunks, output, framing, opts.Write)
}

// maxInputs bounds a join's graph, which grows with the square of its inputs. So
// many are nearly always a glob that the shell has expanded.
const maxInputs = 256

func openTables(ctx context.Context, inputs []Input) ([]*table, error) {
	switch {
	case len(inputs) < 2:
		return nil, errors.New("a join needs two or more inputs")
	case len(inputs) > maxInputs:
		return nil, fmt.Errorf("there are %d inputs, and a join takes at most %d; to read many files as one input, name their folder or put the glob in quotes", len(inputs), maxInputs)
	}
	tables := make([]*table, len(inputs))
	for i, in := range inputs {
		if len(in.Key) == 0 || len(in.Key) != len(inputs[0].Key) {
			return nil, fmt.Errorf("%s has %d key columns; every input needs the same number, and at least one", in.Path, len(in.Key))
		}
		t, err := openTable(ctx, in)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(inputs[:i], func(earlier Input) bool { return earlier.Path == in.Path }) {
			t.Name = fmt.Sprintf("%s (input %d)", in.Path, i+1)
		}
		tables[i] = t
	}
	return tables, nil
}

func newPlan(tables []*table, l *layout, opts join.Options) (engine.Plan, error) {
	var names []string
	var sizes []int64
	for _, t := range tables {
		_, expanded := t.size()
		names, sizes = append(names, t.Name), append(sizes, expanded)
	}
	if opts.Sizes == nil {
		opts.Sizes = sizes
	}
	plan, err := engine.NewPlan(l.Kind, names, false, engine.Options(opts))
	for i, t := range tables[:l.Written] {
		// Text stays about as large; JSON sheds its names, and a filter its values.
		if stored, _ := t.size(); t.Format != JSONLines && !plan.Streams(i) {
			plan.Least += stored
		}
	}
	return plan, err
}
