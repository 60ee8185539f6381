//go:build !linux

package files

import (
	"io"
	"os"
)

func writeBehind(file *os.File) io.WriteCloser { return file }
