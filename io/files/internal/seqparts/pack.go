package seqparts

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
)

func init() { batch.RegisterPack[*packer]() }

// Pack turns a PCollection of seq.Record into one of seq.Batch, for the named sink.
func Pack(s beam.Scope, sink string, records beam.PCollection) (beam.PCollection, error) {
	batches, err := batch.Pack(s, records, &packer{})
	if err != nil {
		return batches, fmt.Errorf("%s: %w", sink, err)
	}
	return batches, nil
}

type packer struct{ batch seq.Batch }

func (p *packer) Add(r seq.Record) (bool, error) {
	p.batch.Append(r.Key, r.Value)
	return len(p.batch.Data) >= batch.TargetSize, nil
}

func (p *packer) Take() seq.Batch {
	b := p.batch
	p.batch = seq.Batch{Data: make([]byte, 0, min(len(b.Data), batch.TargetSize)+4<<10)}
	return b
}
