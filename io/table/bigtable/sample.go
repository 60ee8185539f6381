package bigtable

import (
	"context"

	"github.com/sheaf/sheaf/io/table"
)

// tabletSize stands in for the sizes that the client drops from samples. The
// service samples about once a tablet.
const tabletSize = 512 << 20

// emulatorSampleSize is the same for the emulator, which samples one row in a hundred.
const emulatorSampleSize = 16 << 10

func (s *store) SampleKeys(ctx context.Context, name string) ([]table.KeySample, error) {
	var keys []string
	err := s.call(ctx, func(ctx context.Context) (err error) {
		keys, err = s.data.Open(name).SampleRowKeys(ctx)
		return err
	})
	size := int64(tabletSize)
	if s.emulator != "" {
		size = emulatorSampleSize
	}
	var samples []table.KeySample
	for _, key := range append(keys, "") {
		samples = append(samples, table.KeySample{Key: []byte(key), Bytes: size})
	}
	return samples, err
}
