package files

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// writeBehindStep is how much is written between two requests to the kernel.
const writeBehindStep = 8 << 20

// writeBehind returns a writer for a new file that sends its data on to the disk
// and frees the page cache behind itself. A bulk output then reuses a few pages
// rather than claiming fresh ones, which is slow in a virtual machine and pushes
// the job's input out of the cache. A slow disk does not hold the writer up.
func writeBehind(file *os.File) io.WriteCloser { return &behindWriter{file: file} }

type behindWriter struct {
	file    *os.File
	written int64
	marks   chan int64 // to the goroutine that advises, once there is one
}

func (w *behindWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	before := w.written
	if w.written += int64(n); w.written/writeBehindStep > before/writeBehindStep {
		if w.marks == nil {
			w.marks = make(chan int64, 1)
			go w.advise()
		}
		select {
		case w.marks <- w.written / writeBehindStep * writeBehindStep:
		default:
		}
	}
	return n, err
}

// advise starts the write-back of dirty pages and drops the clean ones. It is
// only advice, so its errors do not matter.
func (w *behindWriter) advise() {
	raw, err := w.file.SyscallConn()
	if err != nil {
		return
	}
	for end := range w.marks {
		_ = raw.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), 0, end, unix.FADV_DONTNEED) })
	}
}

func (w *behindWriter) Close() error {
	if w.marks != nil {
		close(w.marks)
	}
	return w.file.Close()
}
