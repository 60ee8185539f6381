package avrofile

import (
	"fmt"
	"sync"

	"github.com/twmb/avro"
)

// schemas holds the results of resolve, which many small files share.
var schemas sync.Map

// parse returns the compiled form of a schema, which it keeps for the life of
// the process.
func parse(schema string) (*avro.Schema, error) { return resolve(schema, "") }

// resolve is parse for data in the writer's schema that is wanted in the
// reader's. An empty reader's schema is the writer's.
func resolve(writer, reader string) (*avro.Schema, error) {
	key := [2]string{writer, reader}
	if schema, ok := schemas.Load(key); ok {
		return schema.(*avro.Schema), nil
	}
	// Java accepts names outside the specification when it reads a file.
	schema, err := avro.Parse(writer, avro.WithLaxNames(nil))
	if err == nil && reader != "" {
		var wanted *avro.Schema
		if wanted, err = parse(reader); err != nil {
			return nil, err
		}
		schema, err = avro.Resolve(schema, wanted)
	}
	if err != nil {
		return nil, fmt.Errorf("the Avro schema: %w", err)
	}
	schemas.Store(key, schema)
	return schema, nil
}
