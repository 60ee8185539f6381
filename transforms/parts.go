package transforms

import (
	"bufio"
	"cmp"
	"context"
	"fmt"

	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/transforms/internal/format"
)

// A partFolder is a folder with one part for each reducer.
type partFolder struct {
	To     staging.Destination
	Format *format.Format
}

// A producer passes the runs of pairs of one part to write, in order.
type producer func(write func(pairs []byte) error) error

// write stages the files of one part.
func (p *partFolder) write(ctx context.Context, part int, counters *tally.Tally, produce producer) ([]staging.File, error) {
	name := shuffle.PartName(part)
	if p.Format.Name == format.Map {
		return p.writeMap(ctx, name, counters, produce)
	}
	encode, err := p.Format.Encoder()
	compressor, compressorErr := compression.NewCompressor(p.Format.Compression)
	if err := cmp.Or(err, compressorErr); err != nil {
		return nil, err
	}
	file, err := p.To.Create(ctx, name+p.Format.Extension+compressor.Extension())
	if err != nil {
		return nil, err
	}
	put := func(chunk []byte) (err error) {
		if chunk, err = compressor.Compress(chunk); err == nil {
			_, err = file.Write(chunk)
		}
		return err
	}
	if err := put(p.Format.Preamble); err != nil {
		return nil, err
	}
	err = produce(func(pairs []byte) error {
		chunk, count, err := encode(pairs)
		if err != nil {
			return err
		}
		counters.Add(CounterPairsWritten, int64(count))
		return put(chunk)
	})
	if err != nil {
		return nil, err
	}
	staged, err := file.Finish()
	return []staging.File{staged}, err
}

func (p *partFolder) writeMap(ctx context.Context, name string, counters *tally.Tally, produce producer) (_ []staging.File, err error) {
	var (
		both    [2]*staging.Writer
		buffers [2]*bufio.Writer
		staged  = make([]staging.File, 2)
		records seq.Batch
	)
	for i, base := range [2]string{seq.MapData, seq.MapIndex} {
		if both[i], err = p.To.Create(ctx, name+"/"+base); err != nil {
			return nil, err
		}
		buffers[i] = bufio.NewWriterSize(both[i], 64<<10)
	}
	w, err := seq.NewMapWriter(buffers[0], buffers[1], p.Format.Seq)
	if err != nil {
		return nil, err
	}
	err = produce(func(pairs []byte) error {
		p.Format.Records(&records, pairs)
		for key, value := range records.All() {
			if err := w.Append(key, value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		counters.Add(CounterPairsWritten, int64(records.Count))
		return nil
	})
	if err == nil {
		err = w.Close()
	}
	for i := 0; i < len(both) && err == nil; i++ {
		if err = buffers[i].Flush(); err == nil {
			staged[i], err = both[i].Finish()
		}
	}
	return staged, err
}
