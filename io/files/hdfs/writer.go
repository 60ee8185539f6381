package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

func (fileSystem) Create(ctx context.Context, url string) (io.WriteCloser, error) {
	w, err := create(ctx, url)
	if err != nil {
		return nil, failed("create", url, err)
	}
	return w, nil
}

func create(ctx context.Context, url string) (*writer, error) {
	client, name, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defaults, err := client.ServerDefaults()
	if err != nil {
		return nil, err
	}
	if err := client.MkdirAll(path.Dir(name), folderMode); err != nil {
		return nil, err
	}
	file, err := client.Create(name)
	if errors.Is(err, fs.ErrExist) {
		if err = client.Remove(name); err == nil {
			file, err = client.Create(name)
		}
	}
	return &writer{ctx: ctx, url: url, name: name, client: client, file: file, blockSize: defaults.BlockSize}, err
}

// A writer closes its file after each block and appends the next. A busy name
// node refuses a new block until it has heard of the earlier ones, and the client
// can repeat a close but not that request.
type writer struct {
	ctx       context.Context
	url, name string
	client    *hdfs.Client
	file      *hdfs.FileWriter

	blockSize, inBlock int64
	err                error
}

// Write passes on no empty slice, for which the client would start a block that
// never completes.
func (w *writer) Write(p []byte) (written int, _ error) {
	for written < len(p) && w.err == nil {
		if w.inBlock == w.blockSize {
			w.err = w.nextBlock()
		} else if w.err = errors.Join(w.ctx.Err(), w.file.SetDeadline(time.Now().Add(timeout))); w.err == nil {
			var n int
			n, w.err = w.file.Write(p[written:min(int64(len(p)), int64(written)+w.blockSize-w.inBlock)])
			written, w.inBlock = written+n, w.inBlock+int64(n)
		}
	}
	return written, failed("write", w.url, w.err)
}

func (w *writer) nextBlock() error {
	if err := w.complete(); err != nil {
		return err
	}
	file, err := w.client.Append(w.name)
	if err == nil {
		w.file, w.inBlock = file, 0
	}
	return err
}

// complete waits, as Hadoop's client does, until the name node has heard of every block.
func (w *writer) complete() error {
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		if err := errors.Join(w.ctx.Err(), w.file.SetDeadline(deadline)); err != nil {
			return err
		}
		if err := w.file.Close(); !errors.Is(err, hdfs.ErrReplicating) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}

func (w *writer) Close() error {
	if errors.Is(w.err, fs.ErrClosed) {
		return nil
	}
	defer func() { w.err = fs.ErrClosed }()
	if w.err == nil {
		w.err = w.complete()
	}
	if w.err != nil {
		// Nothing of an unfinished file stays. The first error is the one that matters.
		_, _ = w.file.Abandon(), w.client.Remove(w.name)
	}
	return failed("close", w.url, w.err)
}
