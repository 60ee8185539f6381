package compression

import (
	"bytes"
	"io"
	"os"
	"sync"
)

// watched is the source of a decompressor, which may read it from goroutines of
// its own. It tells a failure of the source from damage to the data.
type watched struct {
	io.ReadCloser

	mu   sync.Mutex
	err  error
	tail []byte // the last bytes read, less any zeros that pad the end
}

func (w *watched) Read(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	n, err := w.ReadCloser.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	w.tail = append(w.tail[max(len(w.tail)-2, 0):], data[max(len(data)-2, 0):]...)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

func (w *watched) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *watched) endsWith(trailer string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return bytes.HasSuffix(w.tail, []byte(trailer))
}

func (w *watched) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = os.ErrClosed
	return w.ReadCloser.Close()
}
