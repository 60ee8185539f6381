package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

func init() { batch.RegisterMap[*putMaker]() }

// A TableOutput puts each pair into a Kiji table. The key is the row's entity id:
// its one component, or a struct with a field for each. All cells get one
// timestamp, so of two pairs for the same cell only one survives.
type TableOutput struct {
	Table *kiji.Table
	// Column says what the value is:
	//
	//	"family:qualifier"  that cell
	//	"family"            a struct or map of the family's cells, by qualifier
	//	""                  a struct or map of such families, by name
	//
	// A nil pointer is not written.
	Column string
	// Time is the timestamp of the cells. The default is when the pipeline is built.
	Time time.Time
}

func (o TableOutput) write(s beam.Scope, from *kiji.Table, g AnyGatherer, opts GatherOptions) error {
	if o.Table == nil {
		return errors.New("a TableOutput needs a table")
	}
	all, err := bindJob(from, g, opts)
	if err != nil {
		return err
	}
	var read []kiji.Column // A reducer writes only once the whole table has been read.
	if all.reducer == nil && from.StoreURL() == o.Table.StoreURL() && from.URI() == o.Table.URI() {
		read = all.request.Columns
	}
	if err := o.check(o.Column, all.output().Value.Schema, read); err != nil {
		return fmt.Errorf("cannot write values of type %s to %s: %w", all.output().Value.Name, o.Table.URI(), err)
	}
	pairs, err := all.pairs(s, from)
	if err != nil {
		return err
	}
	puts, err := batch.Map(s.Scope("Puts"), pairs, &putMaker{Types: all.output(), Column: o.Column}, counterGroup, nil)
	if err != nil {
		return err
	}
	return kiji.WriteBatches(s, o.Table, puts, kiji.WriteOptions{Time: o.Time, Rejects: opts.Rejects})
}

// within names a family in the table, or a column in a family.
func within(outer, name string) string {
	if outer == "" {
		return name
	}
	return outer + ":" + name
}

// check refuses the names in a value's schema that the table does not have, or
// that the job would be reading as it writes them.
func (o TableOutput) check(column string, s *avro.Schema, read []kiji.Column) error {
	if column != "" {
		if _, err := o.Table.Reader(kiji.Request(column)); err != nil {
			return err
		}
	}
	if s.Type == avro.Union && len(s.Branches) == 2 && s.Branches[0].Type == avro.Null {
		s = s.Branches[1]
	}
	switch {
	case strings.Contains(column, ":") || s.Type == avro.Map && (column != "" || s.Items.Type >= avro.Record):
		for _, c := range read {
			if column == "" || strings.HasPrefix(column+":", c.Name+":") || strings.HasPrefix(c.Name, column+":") {
				return fmt.Errorf("the gatherer reads %s, and would see its own output; add a reducer, such as identity", c.Name)
			}
		}
		return nil
	case s.Type != avro.Record:
		return errors.New("name their column, as in kiji://.env/INSTANCE/TABLE/family:qualifier")
	}
	for _, field := range s.Fields {
		if err := o.check(within(column, field.Name), field.Schema, read); err != nil {
			return err
		}
	}
	return nil
}

type putMaker struct {
	Types  datum.PairType
	Column string
}

func (m *putMaker) Map(_ context.Context, pairs []byte, out *batch.Output[*kiji.PutBatch]) error {
	puts, count := new(kiji.PutBatch), int64(0)
	for key, value := range kv.All(pairs) {
		var id, cells any
		if err := cmp.Or(m.Types.Key.Decode(key, &id), m.Types.Value.Decode(value, &cells)); err != nil {
			return err
		}
		if err := addPuts(puts, m.components(id), m.Column, cells); err != nil {
			return fmt.Errorf("the key %s: %w", m.Types.Key.Show(key), err)
		}
		count++
	}
	out.Add(CounterPairsWritten, count)
	return out.Emit(puts)
}

func (m *putMaker) components(key any) (id []any) {
	record, ok := key.(map[string]any)
	if !ok {
		return []any{key}
	}
	for _, field := range m.Types.Key.Schema.Fields {
		id = append(id, record[field.Name])
	}
	return id
}

func addPuts(to *kiji.PutBatch, id []any, column string, value any) error {
	members, isGroup := value.(map[string]any)
	switch {
	case value == nil:
	case strings.Contains(column, ":"):
		to.Puts = append(to.Puts, kiji.Put{ID: id, Column: column, Value: value})
	case !isGroup:
		return fmt.Errorf("the value for the family %s is not a struct or map", column)
	default:
		for name, member := range members {
			if err := addPuts(to, id, within(column, name), member); err != nil {
				return err
			}
		}
	}
	return nil
}
