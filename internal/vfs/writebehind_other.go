//go:build !linux

package vfs

import (
	"io"
	"os"
)

// WriteBehind returns file: only Linux is asked to write behind.
func WriteBehind(file *os.File) io.Writer { return file }
