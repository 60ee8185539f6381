// Package layout reads, checks and updates the layouts of Kiji tables, and
// translates between column names and the names under which cells are stored.
//
// A [Desc] is a descriptor, as a user wrote it. A [Layout] is one that has been
// checked and given its ids.
package layout

import (
	"cmp"
	"encoding/json"
	"iter"
	"math"

	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
)

// Forever is the ttl_seconds of cells that never expire, and the max_versions
// of columns that keep every version.
const Forever = math.MaxInt32

// Translator is the way in which column names are stored.
type Translator string

// The translators.
const (
	Short       Translator = "SHORT"        // by their ids
	Identity    Translator = "IDENTITY"     // as locality group, then family:qualifier
	HBaseNative Translator = "HBASE_NATIVE" // as family, then qualifier
)

// Storage says how a cell names the schema that it was written with.
type Storage string

// The kinds of storage.
const (
	Hash  Storage = "HASH"  // by a 16-byte hash
	UID   Storage = "UID"   // by its number in the schema table
	Final Storage = "FINAL" // not at all: the column's schema never changes
)

// CellType says what a column holds.
type CellType string

// The cell types.
const (
	Inline   CellType = "INLINE"
	Class    CellType = "CLASS"
	Counter  CellType = "COUNTER"
	Avro     CellType = "AVRO"
	RawBytes CellType = "RAW_BYTES"
	Protobuf CellType = "PROTOBUF"
)

// Policy says which schemas may write to a column.
type Policy string

// The validation policies.
const (
	Strict    Policy = "STRICT"     // those in Writers
	Developer Policy = "DEVELOPER"  // any that the readers can read; it joins Writers
	Schema10  Policy = "SCHEMA_1_0" // any; primitives are written under the column's schema
	None      Policy = "NONE"       // any
)

// Desc is Kiji's table layout descriptor.
type Desc struct {
	Name              string        `json:"name"`
	MaxFileSize       *int64        `json:"max_filesize,omitzero"`
	MemstoreFlushSize *int64        `json:"memstore_flushsize,omitzero"`
	Description       string        `json:"description,omitzero"`
	Keys              entity.Format `json:"keys_format"`
	Groups            []GroupDesc   `json:"locality_groups,omitempty"`
	Translator        Translator    `json:"column_name_translator,omitzero"`
	Version           string        `json:"version"`
	LayoutID          string        `json:"layout_id,omitzero"`
	ReferenceLayout   string        `json:"reference_layout,omitzero"`

	source descriptor.Source
}

// Element is what locality groups, families and columns have in common.
type Element struct {
	ID          int      `json:"id,omitzero"`
	Name        string   `json:"name"`
	Aliases     []string `json:"aliases,omitempty"`
	Enabled     bool     `json:"enabled"` // stored, but without effect, as in Kiji
	Description string   `json:"description,omitzero"`
	Delete      bool     `json:"delete,omitzero"`
	RenamedFrom string   `json:"renamed_from,omitzero"`
}

// GroupDesc describes a locality group, which is stored as one family.
type GroupDesc struct {
	Element
	InMemory    bool         `json:"in_memory"`
	MaxVersions int          `json:"max_versions"`
	TTLSeconds  int          `json:"ttl_seconds"`
	BlockSize   *int         `json:"block_size,omitzero"`
	BloomType   string       `json:"bloom_type,omitzero"`
	Compression string       `json:"compression_type"`
	Families    []FamilyDesc `json:"families,omitempty"`
}

// FamilyDesc describes a map family, which has a MapSchema and takes any
// qualifier, or a group family, which lists its columns.
type FamilyDesc struct {
	Element
	MapSchema *CellSchema  `json:"map_schema,omitzero"`
	Columns   []ColumnDesc `json:"columns,omitempty"`
}

// ColumnDesc describes a column of a group family.
type ColumnDesc struct {
	Element
	Schema CellSchema `json:"column_schema"`
}

// CellSchema describes the cells of a column or of a map family.
type CellSchema struct {
	Storage       Storage     `json:"storage,omitzero"`
	Type          CellType    `json:"type"`
	Value         string      `json:"value,omitzero"` // an INLINE schema, or the name of a CLASS
	Policy        Policy      `json:"avro_validation_policy,omitzero"`
	ReaderClass   string      `json:"specific_reader_schema_class,omitzero"`
	DefaultReader *SchemaRef  `json:"default_reader,omitzero"`
	Readers       []SchemaRef `json:"readers,omitzero"`
	Written       []SchemaRef `json:"written,omitzero"`
	Writers       []SchemaRef `json:"writers,omitzero"`
	ProtobufName  string      `json:"protobuf_full_name,omitzero"`
	ProtobufClass string      `json:"protobuf_class_name,omitzero"`
}

// SchemaRef is an Avro schema, by its uid in the schema table or by its text.
type SchemaRef struct {
	UID  *int64 `json:"uid,omitzero"`
	JSON string `json:"json,omitzero"`
}

// UnmarshalJSON also accepts a bare uid, which is what Kiji 1.2 stored.
func (r *SchemaRef) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return json.Unmarshal(text, &r.UID)
	}
	type fields SchemaRef
	return json.Unmarshal(text, (*fields)(r))
}

// Refs yields every schema that s refers to.
func (s *CellSchema) Refs() iter.Seq[*SchemaRef] {
	return func(yield func(*SchemaRef) bool) {
		if s.DefaultReader != nil && !yield(s.DefaultReader) {
			return
		}
		for _, list := range [][]SchemaRef{s.Readers, s.Writers, s.Written} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// Parse reads a descriptor: JSON that may have comments, single quotes and
// unquoted names. Its errors, and those of [New] and [Layout.Update], read
// "name:LINE: FIELD: cause".
func Parse(name string, text []byte) (*Desc, error) {
	d := new(Desc)
	var err error
	if d.source, err = descriptor.Read(name, text, descriptor.Layout(), d); err != nil {
		return nil, err
	}
	return d, nil
}

// String returns d as indented JSON that Parse and Kiji both read.
func (d *Desc) String() string {
	text, _ := json.MarshalIndent(d, "", "  ") // plain fields cannot fail
	return string(text)
}

// Clone returns a deep copy of d, with defaults for the settings it leaves empty.
func (d *Desc) Clone() *Desc {
	c := &Desc{source: d.source}
	text, _ := json.Marshal(d)
	_ = json.Unmarshal(text, c) // what Marshal wrote
	c.Translator = cmp.Or(c.Translator, Short)
	for s := range c.CellSchemas() {
		s.Storage, s.Policy = cmp.Or(s.Storage, Hash), cmp.Or(s.Policy, Schema10)
	}
	return c
}

// CellSchemas yields the schema of every column and map family.
func (d *Desc) CellSchemas() iter.Seq[*CellSchema] {
	return func(yield func(*CellSchema) bool) {
		for _, g := range d.Groups {
			for _, f := range g.Families {
				if f.MapSchema != nil && !yield(f.MapSchema) {
					return
				}
				for i := range f.Columns {
					if !yield(&f.Columns[i].Schema) {
						return
					}
				}
			}
		}
	}
}
