package tabular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
)

// A table is an input whose start has been read.
type table struct {
	shape
	files []files.File
}

// A shape is what workers need to know to read an input.
type shape struct {
	Name    string
	Format  Format
	Columns []string
	Key     []int // positions in Columns

	Text       delimited.Options
	Splittable bool
	AvroSchema string
}

func openTable(ctx context.Context, in Input) (*table, error) {
	matched, err := seqfile.Match(ctx, in.Path)
	if err != nil {
		return nil, err
	}
	t := &table{shape{Name: strings.ToValidUTF8(in.Path, "?"), Text: in.Text, Splittable: true}, matched}
	first := matched[max(slices.IndexFunc(matched, func(f files.File) bool { return f.Size > 0 }), 0)]
	if t.Format, err = ParseFormat(string(in.Format)); err != nil {
		return nil, err
	}
	if t.Format == "" {
		if t.Format, err = detect(ctx, first); err != nil {
			return nil, fmt.Errorf("%s: %w", first.Path, err)
		}
	}
	switch t.Format {
	case JSONLines:
		err = t.findMembers(ctx, in)
	case Avro:
		err = t.findFields(ctx, first)
	case SequenceFile:
		t.Columns = []string{"key", "value"}
	default:
		err = t.findHeader(ctx, in)
	}
	if err != nil {
		return nil, err
	}
	return t, t.findKey(in.Key)
}

// detect goes by a file's first bytes and its name. It leaves delimited text
// with an unknown extension to findHeader.
func detect(ctx context.Context, file files.File) (Format, error) {
	r, err := files.OpenText(ctx, file)
	if err != nil {
		return "", err
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, 256))
	switch named := formatOfPath(file.Path); {
	case err != nil:
		return "", err
	case bytes.HasPrefix(head, []byte(container.Magic)):
		return Avro, nil
	case bytes.HasPrefix(head, []byte(seq.Magic)) && len(head) > len(seq.Magic) && head[len(seq.Magic)] < '\t':
		return SequenceFile, nil
	case bytes.HasPrefix(head, []byte("PAR1\x15")):
		return "", errors.New("this is a Parquet file; convert it to CSV, TSV, JSON Lines or Avro")
	case named == "" && bytes.HasPrefix(bytes.Join(bytes.Fields(head), nil), []byte(`{"`)):
		return JSONLines, nil
	default:
		return named, nil
	}
}

func (t *table) findKey(key []string) error {
	if t.Columns == nil { // there are no rows to say otherwise
		t.Columns = key
	}
	for _, name := range key {
		column, err := delimited.Index(t.Columns, name)
		if n, ok := position(name); err != nil && ok && n <= len(t.Columns) {
			column, err = n-1, nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
		if slices.Contains(t.Key, column) {
			return fmt.Errorf("%s: column %q is in the key twice", t.Name, t.Columns[column])
		}
		t.Key = append(t.Key, column)
	}
	return nil
}

func position(name string) (int, bool) {
	n, err := strconv.Atoi(name)
	return n, err == nil && n > 0
}

// size returns the input's size on disk, and a guess at it once decompressed.
func (t *table) size() (stored, expanded int64) {
	const usualRatio = 4
	for _, f := range t.files {
		ratio := int64(1)
		if t.Format == Avro || t.Format == SequenceFile || compressed(f.Path) {
			ratio = usualRatio
		}
		stored, expanded = stored+f.Size, expanded+ratio*f.Size
	}
	return stored, expanded
}

// stem returns a short name for the input: "soil" for soil.csv.gz and for soil/*.csv.
func (t *table) stem(number int) string {
	name, _, _ := strings.Cut(strings.ReplaceAll(t.Name, "\\", "/"), " (input ")
	for ; name != "." && name != "/"; name = path.Dir(name) {
		base, _, _ := strings.Cut(path.Base(name), ".")
		if i := strings.IndexAny(base, "*?[{"); i >= 0 {
			base = strings.TrimSuffix(strings.TrimRight(base[:i], "-_0"), "part")
		}
		if base != "" {
			return base
		}
	}
	return fmt.Sprint("input", number)
}

// reorder returns, for each of the input's columns, its position among a file's.
func (s *shape) reorder(names []string) ([]int, error) {
	order := make([]int, len(s.Columns))
	same := slices.Equal(names, s.Columns)
	var err error
	for i := 0; i < len(order) && err == nil; i++ {
		if order[i] = i; !same {
			order[i], err = delimited.Index(names, s.Columns[i])
		}
	}
	if err != nil || len(names) != len(s.Columns) || len(slices.Compact(slices.Sorted(slices.Values(order)))) != len(order) {
		return nil, fmt.Errorf("its columns are %.40q, but the first file of %s has %.40q", names, s.Name, s.Columns)
	}
	return order, nil
}
