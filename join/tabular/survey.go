package tabular

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/files"
)

const (
	// surveyLimit is how much JSON is read to find an input's members.
	surveyLimit = 256 << 20
	// maxColumns bounds the columns of a JSON Lines input, whose members may be data.
	maxColumns = 16384
)

// findMembers takes the columns from the records, in order of first appearance.
func (t *table) findMembers(ctx context.Context, in Input) error {
	if t.Columns = in.Members; len(in.Members) > 0 {
		return nil
	}
	s := survey{seen: map[string]bool{}, buffer: make([]byte, batch.TargetSize)}
	defer s.queue.Discard()
	for i := 0; i < len(t.files) && s.read < surveyLimit; i++ {
		if err := s.add(ctx, t.files[i]); err != nil {
			return err
		}
	}
	if err := s.queue.Drain(ctx, s.merge); err != nil {
		return err
	}
	if t.Columns = s.names; s.names == nil {
		return s.fault
	}
	return nil
}

// A survey reads blocks of lines on all cores, and merges their findings in order.
type survey struct {
	names  []string
	fault  error
	seen   map[string]bool
	flat   flatJSON // of names
	queue  pool.Queue[findings]
	buffer []byte
	read   int
}

// findings are what some lines of a file hold.
type findings struct {
	path  string
	line  int64 // the last of them
	names []string
	fault error // in the first bad record; the job reports it, if it gets to run
}

func (s *survey) add(ctx context.Context, file files.File) error {
	r, err := files.OpenText(ctx, file)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	defer r.Close()
	blocks := bufio.NewScanner(r)
	blocks.Buffer(s.buffer, files.MaxRecordSize)
	blocks.Split(wholeLines)
	for line := int64(0); s.read < surveyLimit && blocks.Scan(); {
		block, flat, f := append(spare.Get(len(blocks.Bytes())), blocks.Bytes()...), slices.Clip(s.flat), findings{path: file.Path, line: line}
		s.read, line = s.read+len(block), line+int64(bytes.Count(block, []byte{'\n'}))
		task := func(yield func(findings) error) error {
			defer spare.Put(block)
			return yield(f.in(block, flat))
		}
		if err := s.queue.Go(ctx, task, s.merge); err != nil {
			return err
		}
	}
	if err := blocks.Err(); err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	return nil
}

// wholeLines is a bufio.SplitFunc.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	if !atEOF {
		data = data[:bytes.LastIndexByte(data, '\n')+1]
	}
	if len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}

// in adds a block's lines. It may leave out names that flat already has.
func (f findings) in(block []byte, flat flatJSON) findings {
	var doc jsondoc.Doc
	cells, seen := make([]cell, len(flat)), map[string]bool{}
	for line := range bytes.Lines(block) {
		if f.line++; flat.scan(line, cells) {
			continue
		}
		record, ok, err := parseRecord(&doc, line)
		if err != nil && f.fault == nil {
			f.fault = files.BadRecord{Source: f.path, Line: f.line, Reason: err.Error()}
		}
		if !ok {
			continue
		}
		i := 0
		for name := range record.Members() {
			// Records mostly have the same members in the same order.
			if i++; (i > len(f.names) || f.names[i-1] != string(name.Bytes())) && !seen[string(name.Bytes())] {
				seen[name.Text()], f.names = true, append(f.names, name.Text())
			}
		}
	}
	return f
}

func (s *survey) merge(f findings) error {
	if s.fault == nil {
		s.fault = f.fault
	}
	for _, name := range f.names {
		if !s.seen[name] {
			s.seen[name], s.names, s.flat = true, append(s.names, name), s.flat.with(name)
		}
	}
	if len(s.names) > maxColumns {
		return fmt.Errorf("%s: by line %d the records have more than %d different members", f.path, f.line, maxColumns)
	}
	return nil
}
