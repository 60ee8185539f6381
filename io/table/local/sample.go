package local

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"

	"github.com/sheaf/sheaf/io/table"
)

const (
	// samplesProperty names a property of each of Pebble's files. It holds a
	// list of (uvarint bytes since the last sample, ESC(row)).
	samplesProperty = "sheaf.samples"
	sampleEvery     = 256 << 10
)

// sampler collects samplesProperty while a file is written. Kept in the file,
// the samples appear and vanish with the cells that they describe.
type sampler struct {
	samples []byte
	bytes   int // since the last sample
	due     int // at how many bytes to take the next
}

func newSampler() pebble.BlockPropertyCollector { return new(sampler) }

func (*sampler) Name() string { return samplesProperty }

// AddPointKey is not shown values; writeSorted adds their sizes itself.
func (s *sampler) AddPointKey(key sstable.InternalKey, _ []byte) error {
	if s.due == 0 {
		// Overlapping files hold keys alike. Sampled in step, their samples
		// would fall in clumps.
		s.due = 1 + int(crc32.ChecksumIEEE(key.UserKey)%sampleEvery)
	}
	if s.bytes += len(key.UserKey); s.bytes >= s.due {
		s.due = sampleEvery
		row, _ := cutEscaped(nil, key.UserKey[idSize:])
		s.samples, s.bytes = appendEscaped(binary.AppendUvarint(s.samples, uint64(s.bytes)), row), 0
	}
	return nil
}

// FinishTable ends the list with the remaining bytes, under an empty row.
func (s *sampler) FinishTable(buf []byte) ([]byte, error) {
	return appendEscaped(binary.AppendUvarint(append(buf, s.samples...), uint64(s.bytes)), nil), nil
}

func (*sampler) AddRangeKeys(sstable.Span) error             { return nil }
func (*sampler) FinishDataBlock(buf []byte) ([]byte, error)  { return buf, nil }
func (*sampler) AddPrevDataBlockToIndexBlock()               {}
func (*sampler) FinishIndexBlock(buf []byte) ([]byte, error) { return buf, nil }
func (*sampler) SupportsSuffixReplacement() bool             { return false }
func (*sampler) AddCollectedWithSuffixReplacement(_, _, _ []byte) error {
	return errors.ErrUnsupported
}

// SampleKeys counts bytes before compression, and leaves out some of those that
// came through Pebble's log since the table was last rewritten.
func (s *store) SampleKeys(_ context.Context, name string) ([]table.KeySample, error) {
	t, err := s.table(name)
	if err != nil {
		return nil, err
	}
	levels, err := s.engine.SSTables(pebble.WithKeyRangeFilter(t.ID.start(), t.ID.end()), pebble.WithProperties())
	if err != nil {
		return nil, err
	}
	var samples []table.KeySample
	var end table.KeySample
	for _, file := range slices.Concat(levels...) {
		list := []byte(file.Properties.UserProperties[samplesProperty])
		for list = list[min(1, len(list)):]; len(list) > 0; { // Pebble puts an id first
			size, n := binary.Uvarint(list)
			var row []byte
			if row, list = cutEscaped(nil, list[n:]); len(row) > 0 {
				samples = append(samples, table.KeySample{Key: row, Bytes: int64(size)})
			} else {
				end.Bytes += int64(size)
			}
		}
	}
	slices.SortFunc(samples, func(a, b table.KeySample) int { return bytes.Compare(a.Key, b.Key) })
	merged := samples[:0]
	for _, sample := range samples {
		if n := len(merged) - 1; n >= 0 && bytes.Equal(merged[n].Key, sample.Key) {
			merged[n].Bytes += sample.Bytes
		} else {
			merged = append(merged, sample)
		}
	}
	return append(merged, end), nil
}
