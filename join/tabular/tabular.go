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
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Kind says which keys a join keeps.
type Kind string

// The kinds of join, for two or more inputs.
const (
	Inner Kind = "inner" // keys that every input has
	Left  Kind = "left"  // keys that the first input has
	Right Kind = "right" // keys that the last input has
	Full  Kind = "full"  // all keys
	Semi  Kind = "semi"  // the first input's rows whose key every other input has
	Anti  Kind = "anti"  // the first input's rows whose key no other input has
)

var kinds = map[Kind]kernel.Kind{
	Inner: kernel.Inner, Left: kernel.Left, Right: kernel.Right, Full: kernel.Full, Semi: kernel.Semi, Anti: kernel.Anti,
}

// ParseKind returns the kind with a name.
func ParseKind(name string) (Kind, error) {
	kind := Kind(strings.ToLower(name))
	if _, ok := kinds[kind]; !ok {
		return "", fmt.Errorf("unknown kind %q; use inner, left, right, full, semi or anti", name)
	}
	return kind, nil
}

// Format is a format of files.
type Format string

// The formats. Each is named by its usual extension.
const (
	CSV          Format = "csv"
	TSV          Format = "tsv"
	JSONLines    Format = "jsonl"
	Avro         Format = "avro"
	SequenceFile Format = "seq"
)

var formats = map[string]Format{
	"csv": CSV, "tsv": TSV, "tab": TSV, "jsonl": JSONLines, "ndjson": JSONLines, "json": JSONLines,
	"avro": Avro, "seq": SequenceFile, "sequencefile": SequenceFile,
}

// ParseFormat returns the format with a name. The empty name gives the empty
// Format, which stands for the default.
func ParseFormat(name string) (Format, error) {
	format, ok := formats[strings.ToLower(name)]
	if !ok && name != "" {
		return "", fmt.Errorf("unknown format %q; use csv, tsv, jsonl, avro or seq", name)
	}
	return format, nil
}

func formatOfPath(name string) Format { return formats[strings.TrimPrefix(files.Extension(name), ".")] }

// compressed reports whether a path ends in a compression's extension.
func compressed(name string) bool {
	return files.Extension(name) != strings.ToLower(path.Ext(vfs.Base(name)))
}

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

	var parcels, written []beam.PCollection
	for i, t := range tables {
		s := s.Scope(fmt.Sprint("Input", i+1))
		batches, err := files.Read(s, t.files, &rowFormat{Table: t.shape, Layout: layout, Source: i}, engine.Group,
			files.ReadOptions{SplitSize: opts.SplitSize, Rejects: opts.Join.Rejects})
		if err != nil {
			return err
		}
		keyed, unkeyed := beam.ParDo2(s, &sortFn{}, batches)
		partitioned, err := engine.Partition(s, plan, i, keyed)
		if err != nil {
			return err
		}
		parcels, written = append(parcels, partitioned), append(written, unkeyed)
	}
	joined, err := engine.Join(s, plan, parcels, &rowLogic{layout}, reflect.TypeFor[bool](), reflect.TypeFor[[]byte](), opts.Join.Rejects)
	if err != nil {
		return err
	}
	written = append(written, beam.ParDo(s, &chunkFn{Recycle: opts.Write.Compression == "" && !compressed(output)}, joined))
	return files.Write(s, beam.Flatten(s, written...), output, framing, opts.Write)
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
	var least int64
	for i, t := range tables {
		stored, expanded := t.size()
		names, sizes = append(names, t.Name), append(sizes, expanded)
		// Text stays about as large; JSON sheds its names, and a filter its values.
		if i < l.Written && t.Format != JSONLines {
			least += stored
		}
	}
	if opts.Sizes == nil {
		opts.Sizes = sizes
	}
	plan, err := engine.NewPlan(l.Kind, names, false, engine.Options(opts))
	plan.Least = least
	return plan, err
}
