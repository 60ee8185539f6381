package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

const kijiBenchTable = "kiji.default.table.bench"

func init() {
	register.Function2x1(kijiCopyRow)
	register.Function1x2(kijiCopyBatch)
	for name, child := range map[string]func(context.Context, *kiji.Table, *table.Store, []string) error{
		"kiji-plain-import": kijiPlainImport, "kiji-plain-scan": kijiPlainScan, "kiji-bare-scan": kijiBareScan, "kiji-copy": kijiCopy, "kiji-page": kijiPage,
	} {
		children[name] = func(args []string) error {
			ctx := context.Background()
			t, err := kiji.Open(ctx, args[0], kijiBenchURI)
			if err != nil {
				return err
			}
			store, err := table.Open(ctx, args[0])
			if err != nil {
				return err
			}
			return errors.Join(child(ctx, t, store, args[1:]), store.Close(), t.Close())
		}
	}
}

// goavroCodecs returns a codec for each column, by its Index.
func goavroCodecs(t *kiji.Table) (codecs []*goavro.Codec, err error) {
	desc, err := t.Desc()
	if err != nil {
		return nil, err
	}
	for spec := range desc.CellSchemas() {
		codec, err := goavro.NewCodec(spec.DefaultReader.JSON)
		if err != nil {
			return nil, err
		}
		codecs = append(codecs, codec)
	}
	return codecs, nil
}

// kijiPlainImport is the loader that one would write with the usual libraries.
// It has sheaf's store and bulk writer.
func kijiPlainImport(ctx context.Context, t *kiji.Table, store *table.Store, args []string) error {
	codecs, err1 := goavroCodecs(t)
	file, err2 := os.Open(args[0])
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	writer, m := store.NewWriter(), table.NewMutations(kijiBenchTable, table.BatchSize)
	for lines := json.NewDecoder(file); lines.More(); {
		var row struct {
			ID                  []any `json:"@id"`
			Info, Members, Data map[string]any
		}
		if err := lines.Decode(&row); err != nil {
			return err
		}
		id, err := t.ID(row.ID...)
		if err != nil {
			return err
		}
		for family, cells := range map[string]map[string]any{"info": row.Info, "members": row.Members, "data": row.Data} {
			for qualifier, value := range cells {
				column := t.Layout().Lookup(family).Lookup(qualifier)
				cell, err := codecs[column.Index].BinaryFromNative(binary.AppendUvarint(nil, uint64(*column.Schema.DefaultReader.UID)), value)
				if err != nil {
					return err
				}
				m.Put(id.Key(), column.Family.Stored, []byte(column.Stored+strings.TrimPrefix(qualifier, column.Name)), 1, cell)
			}
		}
		if m.Size() >= table.BatchSize {
			if err := writer.Write(ctx, m); err != nil {
				return err
			}
			m = table.NewMutations(kijiBenchTable, table.BatchSize)
		}
	}
	return errors.Join(writer.Write(ctx, m), writer.Flush(ctx), writer.Close(), file.Close())
}

// kijiPlainScan is the counterpart of kijiPlainImport.
func kijiPlainScan(ctx context.Context, t *kiji.Table, store *table.Store, _ []string) error {
	codecs, err := goavroCodecs(t)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 1<<20)
	lines := json.NewEncoder(out)
	for b, err := range store.Scan(ctx, kijiBenchTable, table.Query{}) {
		for r := 0; err == nil && r < b.Len(); r++ {
			row := map[string]any{}
			row["@id"], err = t.Layout().Keys().FromKey(b.Key(r)).Components()
			for _, family := range t.Layout().Families() {
				cells, cellsErr := goavroCells(family, codecs, b, r)
				row[family.Name], err = cells, errors.Join(err, cellsErr)
			}
			err = errors.Join(err, lines.Encode(row))
		}
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func goavroCells(family *layout.Family, codecs []*goavro.Codec, b *table.Batch, r int) (cells map[string]any, err error) {
	cells = map[string]any{}
	for i, end := b.Span(r); i < end && err == nil; i++ {
		if column := family.LookupStored(b.Qualifier(i)); column != nil {
			_, header := binary.Uvarint(b.Value(i))
			cells[column.Name+string(b.Qualifier(i)[len(column.Stored):])], _, err = codecs[column.Index].NativeFromBinary(b.Value(i)[header:])
		}
	}
	return cells, err
}

func kijiBareScan(ctx context.Context, _ *kiji.Table, store *table.Store, _ []string) error {
	cells := 0
	for b, err := range store.Scan(ctx, kijiBenchTable, table.Query{}) {
		if err != nil {
			return err
		}
		cells += b.NumCells()
		b.Release()
	}
	fmt.Println(cells)
	return nil
}

func kijiPage(ctx context.Context, t *kiji.Table, _ *table.Store, _ []string) error {
	reader, err := t.Reader(kiji.DataRequest{Columns: []kiji.Column{{Name: "members", PageSize: 10_000}}})
	if err != nil {
		return err
	}
	cells := 0
	for row, err := range reader.Scan(ctx, kiji.ReadOptions{}) {
		if err != nil {
			return err
		}
		for cell, err := range row.Paged(ctx, "members") {
			if err == nil {
				_, err = cell.Bytes()
			}
			if cells++; err != nil {
				return err
			}
		}
	}
	fmt.Println(cells)
	return nil
}

func kijiCopyRow(row kiji.Row, emit func(kiji.Put)) error {
	for _, family := range []string{"info", "members"} {
		for cell := range row.Family(family).Cells() {
			value, err := kiji.Value[any](cell)
			if err != nil {
				return err
			}
			emit(kiji.Put{Key: row.ID().Key(), Column: family + ":" + cell.Qualifier(), Value: value, Time: time.UnixMilli(cell.Timestamp())})
		}
	}
	return nil
}

func kijiCopyBatch(rows *kiji.Batch) (b *kiji.PutBatch, err error) {
	b = &kiji.PutBatch{Puts: make([]kiji.Put, 0, 5*rows.Len())}
	for i := 0; i < rows.Len() && err == nil; i++ {
		err = kijiCopyRow(rows.Row(i), func(p kiji.Put) { b.Puts = append(b.Puts, p) })
	}
	return b, err
}

// kijiCopy takes the target's store, the form and the runner.
func kijiCopy(ctx context.Context, from *kiji.Table, _ *table.Store, args []string) error {
	to, err := kiji.Open(ctx, args[0], kijiBenchURI)
	if err != nil {
		return err
	}
	read, convert, write := kiji.ReadBatches, any(kijiCopyBatch), kiji.WriteBatches
	if args[1] == "plain" {
		read, convert, write = kiji.Read, kijiCopyRow, kiji.Write
	}
	p, s := beam.NewPipelineWithRoot()
	rows, err := read(s, from, kiji.Request("info", "members"), kiji.ReadOptions{})
	if err == nil {
		err = write(s, to, beam.ParDo(s, convert, rows), kiji.WriteOptions{})
	}
	if err == nil {
		err = runPipeline(args[2], p)
	}
	return errors.Join(err, to.Close())
}
