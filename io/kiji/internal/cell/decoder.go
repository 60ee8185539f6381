package cell

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// ErrNull is what Decode returns for a stored null.
var ErrNull = errors.New("the value is null")

// Override replaces a column's own way of reading. The zero Override keeps it.
type Override struct {
	Type   layout.CellType // COUNTER, RAW_BYTES or PROTOBUF
	Schema *avro.Schema    // a reader schema
	Writer bool            // read each cell as it was written
}

// Decoder reads the cells of one column. It is safe for concurrent use.
type Decoder struct {
	kind    layout.CellType // AVRO for every type that holds Avro
	storage layout.Storage
	reader  *avro.Schema
	schemas Schemas

	mu    sync.Mutex
	plans atomic.Pointer[[]plan] // replaced whole, so reading takes no lock
}

// plan reads the cells that start with prefix, which names one writer schema.
type plan struct {
	prefix   string
	writer   *avro.Schema
	resolver *avro.Resolver
	nullable bool
}

// NewDecoder returns the decoder of a column.
func NewDecoder(spec *layout.CellSchema, schemas Schemas, override Override) (*Decoder, error) {
	d := &Decoder{kind: spec.Type, storage: spec.Storage, schemas: schemas}
	d.plans.Store(new([]plan))
	switch {
	case override.Type != "":
		d.kind = override.Type
		return d, nil
	case !spec.IsAvro() && override.Schema != nil:
		return nil, fmt.Errorf("%s cells cannot be read with an Avro schema", spec.Type)
	case !spec.IsAvro():
		return d, nil
	}
	own, err := defaultReader(spec, schemas)
	if err != nil {
		return nil, err
	}
	if d.kind, d.reader = layout.Avro, override.Schema; d.reader == nil && !override.Writer {
		d.reader = own
	}
	if spec.Storage == layout.Final {
		if own == nil {
			return nil, fmt.Errorf("%s cells cannot be FINAL", spec.Type)
		}
		d.addPlan(nil, own)
	}
	return d, nil
}

func (d *Decoder) addPlan(prefix []byte, writer *avro.Schema) *plan {
	reader := d.reader
	if reader == nil {
		reader = writer
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	plans := append(slices.Clone(*d.plans.Load()), plan{
		prefix: string(prefix), writer: writer, resolver: avro.Resolve(writer, reader),
		nullable: writer.Type == avro.Null || writer.Type == avro.Union,
	})
	d.plans.Store(&plans)
	return &plans[len(plans)-1]
}

// plan returns the plan for an Avro cell.
func (d *Decoder) plan(cell []byte) (*plan, error) {
	plans := *d.plans.Load()
	for i := range plans {
		if p := &plans[i]; len(cell) >= len(p.prefix) && string(cell[:len(p.prefix)]) == p.prefix {
			return p, nil
		}
	}
	var (
		writer *avro.Schema
		width  = len(avro.Hash{})
		err    = errors.New("the cell is too short to name its schema")
	)
	if d.storage == layout.UID {
		var uid uint64
		if uid, width = binary.Uvarint(cell); width > 0 {
			writer, err = d.schemas.ByUID(int64(uid))
		}
	} else if len(cell) >= width {
		writer, err = d.schemas.ByHash(avro.Hash(cell))
	}
	if err != nil {
		return nil, err
	}
	return d.addPlan(cell[:width], writer), nil
}

// Reader returns the reader schema, or nil if the column has none.
func (d *Decoder) Reader() *avro.Schema { return d.reader }

// Writer returns the schema that a cell was written with, or nil if it is not Avro.
func (d *Decoder) Writer(cell []byte) (*avro.Schema, error) {
	if d.kind != layout.Avro {
		return nil, nil
	}
	p, err := d.plan(cell)
	if err != nil {
		return nil, err
	}
	return p.writer, nil
}

// Scalar decodes a cell into the zero Scalar v, without allocating.
func (d *Decoder) Scalar(cell []byte, v *avro.Scalar) error {
	switch d.kind {
	case layout.Avro:
		p, err := d.plan(cell)
		if err != nil {
			return err
		}
		return p.resolver.Scalar(cell[len(p.prefix):], v)
	case layout.Counter:
		if len(cell) != 8 {
			return fmt.Errorf("a counter has 8 bytes, not %d", len(cell))
		}
		v.Type, v.Int = avro.Long, int64(binary.BigEndian.Uint64(cell))
	default:
		v.Type, v.Bytes = avro.Bytes, cell
	}
	return nil
}

// plain resolves the values that cells without Avro stand for.
var plain = map[avro.Type]*avro.Resolver{
	avro.Long:  avro.Resolve(avro.Primitive(avro.Long), avro.Primitive(avro.Long)),
	avro.Bytes: avro.Resolve(avro.Primitive(avro.Bytes), avro.Primitive(avro.Bytes)),
}

// datum returns any cell as binary Avro, with the way to read it.
func (d *Decoder) datum(cell []byte) (r *avro.Resolver, datum []byte, err error) {
	if d.kind != layout.Avro {
		var v avro.Scalar
		err := d.Scalar(cell, &v)
		return plain[v.Type], v.AppendBinary(nil), err
	}
	p, err := d.plan(cell)
	if err != nil {
		return nil, nil, err
	}
	return p.resolver, cell[len(p.prefix):], nil
}

// Decode decodes a cell into what target points to. For a null it leaves the
// target alone and returns ErrNull.
func (d *Decoder) Decode(cell []byte, target any) error {
	if d.kind != layout.Avro {
		if message, ok := target.(proto.Message); ok && d.kind != layout.Counter {
			return proto.Unmarshal(cell, message)
		}
		r, datum, err := d.datum(cell)
		if err != nil {
			return err
		}
		return r.Decode(datum, target)
	}
	p, err := d.plan(cell)
	if err != nil {
		return err
	}
	datum := cell[len(p.prefix):]
	if p.nullable {
		if v := new(avro.Scalar); p.resolver.Scalar(datum, v) == nil && v.Type == avro.Null {
			return ErrNull
		}
	}
	return p.resolver.Decode(datum, target)
}

// AppendJSON appends a cell's value as plain JSON or, if exact, as JSON that
// reads back into the same branches of its unions.
func (d *Decoder) AppendJSON(dst, cell []byte, exact bool) ([]byte, error) {
	r, datum, err := d.datum(cell)
	if err == nil {
		datum, err = r.Convert(datum)
	}
	if err != nil {
		return dst, err
	}
	if exact {
		return r.Reader().AppendExactJSON(dst, datum)
	}
	return r.Reader().AppendJSON(dst, datum)
}
