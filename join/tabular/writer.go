package tabular

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() { engine.Register[*rowLogic]() }

// A writer puts the pieces of rows together into a chunk of the output.
type writer struct {
	*layout
	delimited bool
	separator byte
	missing   [][]byte // for each side, the piece that stands for no row

	chunk      []byte
	rows       int
	key, value []byte // of a SequenceFile's record
}

func newWriter(l *layout) *writer {
	w := &writer{layout: l, delimited: l.isDelimited(), separator: l.dialect().Separator, missing: make([][]byte, l.Written)}
	for s := range w.missing {
		for _, c := range l.Sides[s].Columns {
			w.missing[s] = append(w.missing[s], c.Null...)
		}
	}
	return w
}

// add writes one row: values[i] is from sources[i], and other sides are missing.
func (w *writer) add(key []byte, sources []int, values [][]byte) {
	w.rows++
	if !w.delimited {
		w.addStructured(key, sources, values)
		return
	}
	chunk, next := append(w.chunk, key...), 0
	for s, missing := range w.missing {
		if next == len(sources) || sources[next] != s {
			chunk = append(chunk, missing...)
			continue
		}
		if len(missing) > 0 { // the side has columns
			chunk = append(append(chunk, w.separator), values[next]...)
		}
		next++
	}
	if len(chunk) == len(w.chunk) && w.Format == CSV {
		chunk = append(chunk, `""`...) // not a blank line, which readers skip
	}
	w.chunk = append(chunk, '\n')
}

// pieces splits a value that is not delimited into its key's piece and the other.
func pieces(value []byte) (key, rest []byte) {
	n, width := binary.Uvarint(value)
	return value[width:][:n], value[width:][n:]
}

// appendKey appends the key's piece of a row that is not delimited.
func (w *writer) appendKey(dst, key, value []byte) []byte {
	piece, _ := pieces(value)
	if len(piece) > 0 || w.Format != JSONLines {
		return append(dst, piece...)
	}
	return append(append(append(append(dst, w.Key[0].Prefix...), '"'), key...), '"')
}

func (w *writer) addStructured(key []byte, sources []int, values [][]byte) {
	chunk, next := w.appendKey(w.chunk, key, values[0]), 0
	start, keyEnd := len(w.chunk), len(chunk)
	for s, piece := range w.missing {
		if next < len(sources) && sources[next] == s {
			_, piece = pieces(values[next])
			next++
		}
		chunk = append(chunk, piece...)
	}
	switch w.Format {
	case JSONLines:
		chunk[start] = '{'
		chunk = append(chunk, '}', '\n')
	case SequenceFile:
		rest := bytes.TrimPrefix(chunk[keyEnd:], []byte{'\t'})
		w.key, w.value = writable.AppendText(w.key[:0], chunk[start+1:keyEnd]), writable.AppendText(w.value[:0], rest)
		records := seq.Batch{Data: chunk[:start]}
		records.Append(w.key, w.value)
		chunk = records.Data
	default:
	}
	w.chunk = chunk
}

// take hands over the rows so far.
func (w *writer) take() ([]byte, error) {
	chunk, rows := w.chunk, w.rows
	w.chunk, w.rows = nil, 0
	switch w.Format {
	case Avro:
		defer spare.Put(chunk)
		e, err := container.NewEncoder(w.AvroHeader)
		if err != nil {
			return nil, err
		}
		return e.Append(spare.Get(len(chunk)), container.Batch{Data: chunk, Count: rows})
	case SequenceFile:
		defer spare.Put(chunk)
		e, err := seq.NewEncoder(w.SeqHeader)
		if err != nil {
			return nil, err
		}
		return e.Append(spare.Get(len(chunk)), seq.Batch{Data: chunk, Count: rows})
	default:
		return chunk, nil
	}
}

// rowLogic makes chunks of output, as the values of pairs whose key means nothing.
type rowLogic struct{ Layout *layout }

func (l *rowLogic) NewJoiner(context.Context, *engine.Output) (engine.Joiner, error) {
	j := &rowJoiner{writer: newWriter(l.Layout)}
	j.product.Decode = func(_ int, value []byte) ([]byte, error) { return value, nil }
	j.product.Visit = j.visit
	return j, nil
}

type rowJoiner struct {
	*writer
	product kernel.Product[[]byte]

	// The group in hand.
	groupKey []byte
	sources  []int
	out      *engine.Output
}

func (j *rowJoiner) Join(g *kernel.Group, sources []int, out *engine.Output) error {
	j.groupKey, j.sources, j.out = g.Key, sources, out
	return j.product.Run(g, sources)
}

func (j *rowJoiner) visit(values [][]byte) error {
	if j.chunk == nil {
		j.chunk = spare.Get(batch.TargetSize)
	}
	before := len(j.chunk)
	j.add(j.groupKey, j.sources, values)
	// Stop while another row or two would still fit, so that the chunk seldom grows.
	if 3*len(j.chunk)-2*before < batch.TargetSize {
		return nil
	}
	return j.Flush(j.out)
}

func (j *rowJoiner) Flush(out *engine.Output) error {
	out.Add(engine.CounterResults, int64(j.rows))
	if j.rows == 0 {
		return nil
	}
	chunk, err := j.take()
	if err != nil {
		return err
	}
	return out.Emit(engine.Results{Pairs: []engine.Pair{{Key: true, Value: chunk}}})
}

func (*rowJoiner) Close(*engine.Output) error { return nil }

func (*rowJoiner) ShowKey(key []byte) string { return fmt.Sprintf("%q", key) }

// ShowRow gives the key and the input's other columns, in the output's format.
func (j *rowJoiner) ShowRow(source int, key, value []byte) []byte {
	switch {
	case j.delimited && len(j.Sides[source].From) == 0:
		return slices.Clone(key)
	case j.delimited:
		return slices.Concat(key, []byte{j.separator}, value)
	}
	_, rest := pieces(value)
	switch key = j.appendKey(nil, key, value); j.Format {
	case JSONLines:
		return slices.Concat([]byte{'{'}, key[1:], rest, []byte{'}'})
	case SequenceFile:
		key = key[1:]
	default:
	}
	return slices.Concat(key, rest)
}
