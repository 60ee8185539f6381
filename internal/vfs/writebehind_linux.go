package vfs

import (
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// writeBehindStep is how much is written between two requests to the kernel.
const writeBehindStep = 8 << 20

// WriteBehind returns a writer for a new file that sends its data on to the disk
// and frees the page cache behind itself. A bulk output then reuses a few pages
// rather than claiming fresh ones, which is slow in a virtual machine and pushes
// the job's input out of the cache. A slow disk does not hold the writer up.
func WriteBehind(file *os.File) io.Writer { return &behindWriter{file: file} }

type behindWriter struct {
	file     *os.File
	written  int64
	advising atomic.Bool
}

func (w *behindWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	before := w.written
	w.written += int64(n)
	if end := w.written / writeBehindStep * writeBehindStep; end > before && w.advising.CompareAndSwap(false, true) {
		go w.advise(end)
	}
	return n, err
}

// advise starts the write-back of dirty pages and drops the clean ones. It is
// only advice, so an error, as from a pipe, does not matter.
func (w *behindWriter) advise(end int64) {
	defer w.advising.Store(false)
	if raw, err := w.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), 0, end, unix.FADV_DONTNEED) })
	}
}
