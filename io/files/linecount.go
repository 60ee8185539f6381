package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

// lineStride is the distance between the offsets whose line is remembered.
const lineStride = 1 << 20

// A lineIndex holds the number of newlines before each multiple of lineStride,
// so that a process reads a file once, however many of its splits report lines.
type lineIndex struct {
	mu     sync.Mutex
	counts []int64
}

var lineIndexes sync.Map // File to *lineIndex

// linesBefore counts the newlines in the first offset bytes of a plain file.
func linesBefore(ctx context.Context, file File, offset int64) (int64, error) {
	if offset == 0 {
		return 0, nil
	}
	entry, _ := lineIndexes.LoadOrStore(file, &lineIndex{counts: []int64{0}})
	index := entry.(*lineIndex)
	index.mu.Lock()
	defer index.mu.Unlock()

	known := min(offset/lineStride, int64(len(index.counts)-1))
	count, at := index.counts[known], known*lineStride
	r, err := newRangeReader(ctx, file, at)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	r.step = offset - at
	for buffer := make([]byte, min(lineStride, offset-at)); at < offset; {
		n, err := readFull(r, buffer[:min(lineStride, offset-at)])
		if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
			return 0, err
		}
		count += int64(bytes.Count(buffer[:n], newline))
		if at += int64(n); at == int64(len(index.counts))*lineStride {
			index.counts = append(index.counts, count)
		}
	}
	return count, nil
}
