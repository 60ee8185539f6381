package staging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/sheaf/sheaf/internal/vfs"
)

// A File is staged and complete, and waits for [Commit].
type File struct {
	Path string
	// Name is the file's path within the output folder, such as "part-r-00000" or
	// "part-r-00000/index". Its first element must be a Hadoop part name.
	Name string
	Size int64
}

// A Writer writes one staged file. It is not buffered.
type Writer struct {
	w      io.WriteCloser
	cancel context.CancelFunc
	staged File
	output string
}

// Create starts a staged file. Each call has a path of its own, so a bundle that
// is retried does not disturb the files of another attempt.
func (d Destination) Create(ctx context.Context, name string) (*Writer, error) {
	system, err := vfs.Of(d.Path)
	if err != nil {
		return nil, err
	}
	path := vfs.Join(d.temporary(), d.Job+"/"+randomName())
	ctx, cancel := context.WithCancel(ctx)
	w, err := system.Create(ctx, path)
	if err != nil {
		cancel()
		return nil, cannotWrite(d.Path, err)
	}
	// A failed bundle is not told; the end of its context closes the file.
	w = &closeOnce{WriteCloser: w}
	context.AfterFunc(ctx, func() { _ = w.Close() })
	return &Writer{w: w, cancel: cancel, staged: File{Path: path, Name: name}, output: d.Path}, nil
}

// cannotWrite names the output that the user chose, rather than a staged file.
func cannotWrite(output string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", output, err)
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	w.staged.Size += int64(n)
	if err != nil {
		err = cannotWrite(w.output, err)
	}
	return n, err
}

// Finish stores the file. The sink emits the result, for [Commit].
func (w *Writer) Finish() (File, error) {
	defer w.cancel()
	if err := w.w.Close(); err != nil {
		return File{}, cannotWrite(w.output, err)
	}
	return w.staged, nil
}

func (d Destination) stageText(ctx context.Context, name, text string) (File, error) {
	w, err := d.Create(ctx, name)
	if err != nil {
		return File{}, err
	}
	if _, err := io.WriteString(w, text); err != nil {
		w.cancel()
		return File{}, err
	}
	return w.Finish()
}

// closeOnce lets one goroutine close a writer that another may still be using.
type closeOnce struct {
	io.WriteCloser

	mu     sync.Mutex
	closed bool
}

func (c *closeOnce) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, os.ErrClosed
	}
	return c.WriteCloser.Write(p)
}

func (c *closeOnce) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return os.ErrClosed
	}
	c.closed = true
	return c.WriteCloser.Close()
}
