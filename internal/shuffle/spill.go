package shuffle

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/sheaf/sheaf/internal/kv"
)

// spillBlock is how much of a spill is in memory at a time.
const spillBlock = 256 << 10

// A spill is one long run in a temporary file, as blocks of whole pairs.
type spill struct {
	file   *os.File
	linked bool  // the file still has a name
	sizes  []int // of the blocks not yet read
	offset int64
	block  []byte
}

// writeSpill empties h into a new file.
func writeSpill(h *heap) (_ *spill, err error) {
	s := new(spill)
	if s.file, err = os.CreateTemp("", "sheaf-sort-"); err != nil {
		return nil, fmt.Errorf("cannot sort on disk: %w", err)
	}
	// Where the system allows this, not even a killed process leaves the file behind.
	s.linked = os.Remove(s.file.Name()) != nil
	for len(h.cursors) > 0 {
		s.block = kv.Append(s.block, h.cursors[0].key, h.cursors[0].value)
		if h.advance(); len(s.block) >= spillBlock || len(h.cursors) == 0 {
			if _, err := s.file.Write(s.block); err != nil {
				return nil, fmt.Errorf("cannot sort on disk: %w", errors.Join(err, s.close()))
			}
			s.sizes, s.block = append(s.sizes, len(s.block)), s.block[:0]
		}
	}
	return s, nil
}

// next returns the next block, or nil after the last. It reuses its memory.
func (s *spill) next() ([]byte, error) {
	if len(s.sizes) == 0 {
		return nil, nil
	}
	s.block = slices.Grow(s.block[:0], s.sizes[0])[:s.sizes[0]]
	if _, err := s.file.ReadAt(s.block, s.offset); err != nil {
		return nil, fmt.Errorf("cannot sort on disk: %w", err)
	}
	s.offset, s.sizes = s.offset+int64(len(s.block)), s.sizes[1:]
	return s.block, nil
}

func (s *spill) close() error {
	err := s.file.Close()
	if s.linked {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}
