package readahead

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestDataComesBeforeTheError(t *testing.T) {
	broken := errors.New("broken")
	for _, size := range []int{0, 1, blockSize, 9*blockSize + 1} {
		want, _ := io.ReadAll(io.LimitReader(rand.NewChaCha8([32]byte{}), int64(size)))
		r := New(io.NopCloser(io.MultiReader(iotest.HalfReader(bytes.NewReader(want)), iotest.ErrReader(broken))))
		if got, err := io.ReadAll(r); !errors.Is(err, broken) || !bytes.Equal(got, want) || r.Close() != nil {
			t.Errorf("got %d of %d bytes, %v", len(got), size, err)
		}
	}
}

func TestCloseStopsAnEndlessSource(t *testing.T) {
	r := New(io.NopCloser(rand.NewChaCha8([32]byte{})))
	if n, err := r.Read(make([]byte, 10)); n != 10 || err != nil || r.Close() != nil {
		t.Errorf("read %d bytes, %v", n, err)
	}
}
