package join

import (
	"encoding/json"
	"fmt"

	"github.com/sheaf/sheaf/join/internal/codec"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// resultsPerBatch is the number of results that a joiner hands over at once.
const resultsPerBatch = 2048

// decoder is the part of a joiner that all joins of Go values share: it decodes
// a group's tuples and batches up the results.
type decoder struct {
	keys    *codec.Codec
	values  []*codec.Codec
	product kernel.Product[any]

	// The group in hand.
	key     any
	sources []int
	out     *engine.Output

	results []engine.Pair
}

// open prepares d to pass each tuple to visit.
func (d *decoder) open(sc schema, visit func(tuple []any) error) (err error) {
	d.keys, d.values, err = sc.codecs()
	d.product.Decode = func(source int, value []byte) (any, error) { return d.values[source].Decode(value) }
	d.product.Visit = visit
	return err
}

func (d *decoder) Join(g *kernel.Group, sources []int, out *engine.Output) (err error) {
	if d.key, err = d.keys.Decode(g.Key); err != nil {
		return err
	}
	d.sources, d.out = sources, out
	return d.product.Run(g, sources)
}

func (d *decoder) emit(key, value any) error {
	if d.results = append(d.results, engine.Pair{Key: key, Value: value}); len(d.results) < resultsPerBatch {
		return nil
	}
	err := d.Flush(d.out)
	d.results = make([]engine.Pair, 0, resultsPerBatch)
	return err
}

func (d *decoder) Flush(out *engine.Output) error {
	results := d.results
	d.results = nil
	out.Add(CounterResults, int64(len(results)))
	return out.Emit(engine.Results{Pairs: results})
}

func (*decoder) Close(*engine.Output) error { return nil }

func (d *decoder) ShowKey(key []byte) string { return string(show(d.keys, key)) }

func (d *decoder) ShowRow(source int, _, value []byte) []byte { return show(d.values[source], value) }

// show gives an encoded value as JSON or, where JSON cannot express it, as Go.
func show(c *codec.Codec, data []byte) []byte {
	v, err := c.Decode(data)
	if err != nil {
		return fmt.Appendf(nil, "%q", data)
	}
	text, err := json.Marshal(v)
	if err != nil {
		return fmt.Appendf(nil, "%#v", v)
	}
	return text
}
