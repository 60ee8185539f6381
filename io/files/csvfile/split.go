package csvfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
)

var dialects = map[string]delimited.Dialect{".csv": delimited.CSV, ".tsv": delimited.TSV, ".tab": delimited.TSV}

// newReader first tries the dialect that the file's name suggests.
func newReader(file files.File, src io.Reader, opts delimited.Options) (*delimited.Reader, error) {
	opts.Dialect = cmp.Or(opts.Dialect, dialects[files.Extension(file.Path)])
	r, err := delimited.NewReader(src, opts)
	if err != nil {
		return nil, inFile(file, err)
	}
	return r, nil
}

// ReadHeader returns a file's header, without a pipeline.
func ReadHeader(ctx context.Context, file files.File, opts delimited.Options) (delimited.Header, error) {
	src, err := files.Open(ctx, file)
	if err != nil {
		return delimited.Header{}, inFile(file, err)
	}
	defer src.Close()
	r, err := newReader(file, src, opts)
	if err != nil {
		return delimited.Header{}, err
	}
	return r.Header, nil
}

// inFile makes an error read "FILE:LINE: cause".
func inFile(file files.File, err error) error {
	if fault, ok := errors.AsType[*delimited.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", file.Path, fault.Line, fault.Cause)
	}
	return fmt.Errorf("%s: %w", file.Path, err)
}

// Splittable reports whether a file with this header can be read from the
// middle. One that may hold quotes cannot, since a line break may then be data.
func Splittable(h delimited.Header) bool { return !h.Dialect.Quoted && !h.CROnly && !h.Recoded }

// A Parser turns rows into a format's own batches.
type Parser[B any] func(rows *Rows[B], out *files.Results[B]) error

// ReadSplit is the Read method of a [files.Format] over CSV and TSV files. It
// calls begin with the file's header, unless the file has no rows, and then what
// that returns with each block of the split, on any core.
//
// A file that is not [Splittable] is cut into blocks in one pass, by the split
// that holds its first byte.
func ReadSplit[B any](ctx context.Context, split *files.Split[B], opts delimited.Options, begin func(*delimited.Header) (Parser[B], error)) error {
	if !split.Whole() {
		h, err := ReadHeader(ctx, split.File, opts)
		if err != nil || h.Names == nil {
			return err
		}
		if Splittable(h) {
			return readLines(split, &h, begin)
		}
		if split.Start > 0 {
			return nil
		}
	}
	src, err := split.Open(0)
	if err != nil {
		return err
	}
	defer src.Close()
	r, err := newReader(split.File, src, opts)
	if err != nil || r.Header.Names == nil {
		return err
	}
	return readBlocks(split, r, begin)
}

// start calls begin, and counts the header's titles once for the file.
func start[B any](split *files.Split[B], h *delimited.Header, begin func(*delimited.Header) (Parser[B], error)) (Parser[B], error) {
	parse, err := begin(h)
	if err != nil {
		return nil, inFile(split.File, &delimited.Error{Line: h.Line, Cause: err})
	}
	if h.Titles == 0 || split.Start > 0 {
		return parse, nil
	}
	return parse, split.Go(func(out *files.Results[B]) error {
		out.Add(CounterTitleRows, int64(h.Titles))
		return nil
	})
}

func readLines[B any](split *files.Split[B], h *delimited.Header, begin func(*delimited.Header) (Parser[B], error)) error {
	parse, err := start(split, h, begin)
	if err != nil {
		return err
	}
	return split.Lines(func(block *files.Block, out *files.Results[B]) error {
		skip := int64(h.Offset)
		if block.Offset > 0 { // the first block has lost its byte order mark
			skip += int64(h.BOM) - block.Offset
		}
		from := int(min(max(skip, 0), int64(len(block.Data))))
		rows := &Rows[B]{path: split.File.Path, out: out, firstLine: func() (int64, error) { return block.Line(from) }}
		return rows.parse(h, block.Data[from:], parse)
	})
}

func readBlocks[B any](split *files.Split[B], r *delimited.Reader, begin func(*delimited.Header) (Parser[B], error)) error {
	parse, err := start(split, &r.Header, begin)
	for err == nil {
		buffer := spare.Get(batch.TargetSize)
		block, readErr := r.Next(buffer, batch.TargetSize)
		if readErr != nil {
			if spare.Put(buffer); errors.Is(readErr, io.EOF) {
				return nil
			}
			return inFile(split.File, readErr)
		}
		err = split.Go(func(out *files.Results[B]) error {
			defer spare.Put(buffer)
			rows := &Rows[B]{path: split.File.Path, out: out, firstLine: func() (int64, error) { return block.Line, nil }}
			return rows.parse(&r.Header, block.Data, parse)
		})
	}
	return err
}

// Rows walks the well-formed records of a block, and rejects the others.
type Rows[B any] struct {
	// Scanner holds the current record.
	Scanner *delimited.Scanner
	// Size is the block's size in bytes.
	Size int

	path      string
	firstLine func() (int64, error)
	out       *files.Results[B]
	err       error
}

func (r *Rows[B]) parse(h *delimited.Header, data []byte, parse Parser[B]) error {
	r.Scanner, r.Size = h.Scan(delimited.Block{Data: data}), len(data)
	if err := parse(r, r.out); err != nil {
		return err
	}
	if n := r.Scanner.Blanks(); n > 0 {
		r.out.Add(CounterBlankRows, n)
	}
	return r.err
}

// Next moves to the next good record. It returns false at the block's end, and
// once a bad record has failed the job.
func (r *Rows[B]) Next() bool {
	for r.err == nil && r.Scanner.Next() {
		if r.Scanner.Err() == nil {
			return true
		}
		r.Reject(r.Scanner.Err())
	}
	return false
}

// Reject reports the current record as bad.
func (r *Rows[B]) Reject(reason error) {
	var first int64
	if first, r.err = r.firstLine(); r.err == nil {
		r.err = r.out.Reject(files.BadRecord{Source: r.path, Line: first + r.Scanner.Line(), Reason: reason.Error(), Data: bytes.Clone(r.Scanner.Record())})
	}
}
