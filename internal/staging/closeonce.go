package staging

import (
	"io"
	"os"
	"sync"
)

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
