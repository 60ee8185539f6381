package meta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/table"
)

// ErrUnknownSchema is wrapped by the error for a schema that the instance lacks.
var ErrUnknownSchema = errors.New("is not in the schema table")

// entry is a row of the schema tables.
type entry struct {
	uid    int64
	schema *avro.Schema
}

func (e entry) encode() []byte {
	hash, text := e.schema.Hash(), e.schema.String()
	value := append(binary.AppendVarint(nil, e.uid), hash[:]...)
	return append(binary.AppendVarint(value, int64(len(text))), text...)
}

func (e entry) putByID(m *table.Mutations, now int64) {
	m.Put(binary.AppendUvarint(nil, uint64(e.uid)), schemaFamily, nil, now, e.encode())
}

func (e entry) putByHash(m *table.Mutations, now int64) {
	hash := e.schema.Hash()
	m.Put(hash[:], schemaFamily, nil, now, e.encode())
}

// splitEntry returns an entry's uid and schema text.
func splitEntry(value []byte) (uid int64, text string, err error) {
	uid, width := binary.Varint(value)
	if rest := width + len(avro.Hash{}); width > 0 && rest < len(value) {
		if size, width := binary.Varint(value[rest:]); width > 0 && size == int64(len(value)-rest-width) {
			return uid, string(value[rest+width:]), nil
		}
	}
	return 0, "", errors.New("its entry in the schema table is damaged")
}

// schemaCache holds entries, which never change, by int64 uid and by avro.Hash.
type schemaCache struct {
	entries sync.Map
	adding  sync.Mutex // spares the goroutines of one process a race
}

// lookUp returns the entry under a uid or a hash.
func lookUp[K int64 | avro.Hash](in *Instance, key K, suffix string, row []byte, label string) (entry, error) {
	if e, ok := in.known.entries.Load(key); ok {
		return e.(entry), nil
	}
	var value []byte
	if in.Store != "" {
		if err := in.With(func(ctx context.Context, store *table.Store) (err error) {
			value, err = newest(ctx, store, in.table(suffix), row, schemaFamily)
			return err
		}); err != nil {
			return entry{}, err
		}
	}
	if value == nil {
		return entry{}, fmt.Errorf("%s %w", label, ErrUnknownSchema)
	}
	uid, text, err := splitEntry(value)
	e := entry{uid: uid}
	if err == nil {
		e.schema, err = avro.Parse(text)
	}
	if err != nil {
		return entry{}, fmt.Errorf("%s: %w", label, err)
	}
	in.known.entries.Store(key, e)
	return e, nil
}

func (in *Instance) byHash(hash avro.Hash) (entry, error) {
	for t := range avro.Null + 1 {
		if s := avro.Primitive(t); s.Hash() == hash {
			return entry{int64(t), s}, nil
		}
	}
	return lookUp(in, hash, "schema_hash", hash[:], fmt.Sprintf("the schema with hash %x", hash))
}

// ByHash returns the schema with a hash.
func (in *Instance) ByHash(hash avro.Hash) (*avro.Schema, error) {
	e, err := in.byHash(hash)
	return e.schema, err
}

// ByUID returns the schema with a uid.
func (in *Instance) ByUID(uid int64) (*avro.Schema, error) {
	if uid >= 0 && uid <= int64(avro.Null) {
		return avro.Primitive(avro.Type(uid)), nil
	}
	e, err := lookUp(in, uid, "schema_id", binary.AppendUvarint(nil, uint64(uid)), fmt.Sprintf("the schema with uid %d", uid))
	return e.schema, err
}

// ByName returns the latest schema with a full name, or nil.
func (in *Instance) ByName(name string) (*avro.Schema, error) {
	if in.Store == "" {
		return nil, nil
	}
	var latest entry
	short := name[strings.LastIndexByte(name, '.')+1:]
	err := in.With(func(ctx context.Context, store *table.Store) error {
		for b, err := range store.Scan(ctx, in.table("schema_hash"), table.Query{}) {
			if err != nil {
				return err
			}
			for _, c := range b.All() {
				if uid, text, err := splitEntry(c.Value); err == nil && uid > latest.uid && strings.Contains(text, short) {
					if s, err := avro.Parse(text); err == nil && s.Name == name {
						latest = entry{uid, s}
					}
				}
			}
		}
		return nil
	})
	return latest.schema, err
}

// UID returns the uid of a schema without registering it.
func (in *Instance) UID(s *avro.Schema) (int64, error) {
	e, err := in.byHash(s.Hash())
	return e.uid, err
}

// Register returns the uid of a schema, which it adds if need be.
//
// Kiji takes a ZooKeeper lock here. Instead, each racer draws a uid and writes
// its id row, and the hash row is written only if absent. All then use the
// winner's uid, whose id row is already there; a loser's is a harmless synonym.
func (in *Instance) Register(s *avro.Schema) (int64, error) {
	in.known.adding.Lock()
	defer in.known.adding.Unlock()
	if uid, err := in.UID(s); !errors.Is(err, ErrUnknownSchema) {
		return uid, err
	}
	hash := s.Hash()
	if in.Store == "" {
		return in.remember(s), nil
	}
	err := in.With(func(ctx context.Context, store *table.Store) error {
		next, err := store.Increment(ctx, in.table("schema_id"), counterRow, schemaFamily, nil, 1)
		if err != nil {
			return err
		}
		e, now := entry{next - 1, s}, time.Now().UnixMilli()
		byID, byHash := table.NewMutations(in.table("schema_id"), 0), table.NewMutations(in.table("schema_hash"), 0)
		e.putByID(byID, now)
		e.putByHash(byHash, now)
		absent := table.Condition{Family: schemaFamily, Test: table.Absent}
		if free, err := store.ApplyIf(ctx, binary.AppendUvarint(nil, uint64(e.uid)), absent, byID); err != nil {
			return err
		} else if !free {
			return fmt.Errorf("the counter of %s gave uid %d, which is in use: the table was not copied whole", byID.Table, e.uid)
		}
		_, err = store.ApplyIf(ctx, hash[:], absent, byHash)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("registering the schema of %s: %w", s.Label(), err)
	}
	return in.UID(s)
}

// remember registers a schema with an Instance that has no store.
func (in *Instance) remember(s *avro.Schema) int64 {
	for uid := int64(avro.Null) + 1; ; uid++ {
		if _, taken := in.known.entries.LoadOrStore(uid, entry{uid, s}); !taken {
			in.known.entries.Store(s.Hash(), entry{uid, s})
			return uid
		}
	}
}
