package rdf

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/ntriples"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

type results = files.Results[term.Batch]

// fileFormat is the files.Format of every syntax.
type fileFormat struct {
	Format             syntax.Format
	Base               string
	Contexts           map[string][]byte
	Lenient, Positions bool

	shared *sharedBatch // set by Share
}

// A sharedBatch gathers the statements of neighbouring small files.
type sharedBatch struct {
	batch   term.Batch
	scratch *parse.Scratch
}

func (s *sharedBatch) add(b term.Batch, out *results) error {
	if s.batch.Size()+b.Size() > batch.TargetSize {
		if err := s.flush(out); err != nil {
			return err
		}
	}
	if s.batch.Len() == 0 {
		s.batch.Data = spare.Get(batch.TargetSize)
	}
	s.batch.Extend(b)
	return nil
}

func (s *sharedBatch) flush(out *results) error {
	full := s.batch
	if s.batch = (term.Batch{}); full.Len() == 0 {
		return nil
	}
	return out.Emit(full)
}

func (f *fileFormat) Share() (files.Format[term.Batch], func(*results) error) {
	sharing := *f
	sharing.shared = &sharedBatch{scratch: parse.NewScratch()}
	return &sharing, sharing.shared.flush
}

func (f *fileFormat) codec(file files.File) *codec.Codec {
	if f.Format == "" {
		return codec.OfExtension(files.Extension(file.Path))
	}
	c, _ := codec.Named(string(f.Format))
	return c
}

func (f *fileFormat) Splittable(file files.File) bool { return f.codec(file).Lines }

func (f *fileFormat) Read(_ context.Context, split *files.Split[term.Batch]) error {
	c := f.codec(split.File)
	r := fileReader{path: split.File.Path, shared: f.shared, config: parse.Config{
		Base: f.Base, Scope: parse.Scope("f" + split.File.ID()), Contexts: f.Contexts, Lenient: f.Lenient, Positions: f.Positions,
	}}
	if f.shared != nil {
		r.config.Scratch = f.shared.scratch
	}
	if c.Lines {
		return split.Lines(func(block *files.Block, out *results) error { return r.lines(block, c.Graphs, out) })
	}
	if c.Relative && f.Base == "" {
		r.config.Base = location(split.File)
	}
	return split.Go(func(out *results) (err error) {
		var text io.ReadCloser
		if c.XML {
			text, err = split.Open(0)
		} else {
			text, err = split.OpenText()
		}
		if err != nil {
			return err
		}
		defer text.Close()
		return r.stream(text, c, out)
	})
}

// location returns a file's IRI, which is the same however its path is spelt.
func location(file files.File) string {
	u := url.URL{Scheme: "file", Path: file.Location}
	if scheme, rest, remote := strings.Cut(u.Path, "://"); remote {
		u.Scheme = scheme
		u.Host, u.Path, _ = strings.Cut(rest, "/")
	}
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}

// A fileReader passes one file's statements and faults to the pipeline. Each
// piece of work has its own copy.
type fileReader struct {
	path   string
	shared *sharedBatch
	config parse.Config
}

func (r fileReader) emit(b term.Batch, out *results) error {
	if out.Add(CounterStatementsRead, int64(b.Len())); b.Len() == 0 {
		return nil
	}
	if b.File = r.path; r.shared != nil {
		return r.shared.add(b, out)
	}
	return out.Emit(b)
}

func (r fileReader) record(e *parse.Error) files.BadRecord {
	return files.BadRecord{Source: r.path, Line: e.Line, Reason: e.Err.Error(), Data: []byte(e.Text)}
}

// lines parses a block. Its first line is looked up only when it is needed,
// since that may mean reading all the file before it.
func (r fileReader) lines(block *files.Block, quads bool, out *results) (err error) {
	var first int64
	if r.config.Positions {
		if first, err = block.Line(0); err != nil {
			return err
		}
	}
	r.config.Skip = func(e *parse.Error) error {
		line, err := block.Line(0)
		if err != nil {
			return err
		}
		e.Line += line - first
		return out.Reject(r.record(e))
	}
	b, err := ntriples.ParseLines(block.Data, first, quads, &r.config)
	if err != nil {
		return err
	}
	return r.emit(b, out)
}

func (r fileReader) stream(text io.Reader, c *codec.Codec, out *results) error {
	out.Add(CounterStatementsRead, 0)
	r.config.Emit = func(b term.Batch) error { return r.emit(b, out) }
	if out.SkipsBad() {
		r.config.Skip = func(e *parse.Error) error { return out.Reject(r.record(e)) }
	}
	err := c.Parse(text, &r.config)
	if fault, ok := errors.AsType[*parse.Error](err); ok {
		return r.record(fault)
	}
	return err
}
