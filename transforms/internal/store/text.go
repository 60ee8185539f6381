package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// usualDelimiters in a line that lacks the store's own suggest a wrong setting.
const usualDelimiters = "\t,;|"

// readText cuts each line at its first delimiter. A line without one is a key
// with the zero value, and a blank line is nothing.
func readText(ctx context.Context, spec *Spec, file files.File, add adder) error {
	r, err := files.OpenText(ctx, file)
	if err != nil {
		return fmt.Errorf("%s: %w", file.Path, err)
	}
	defer r.Close()
	var (
		key, value    string
		cut, anyCut   bool
		isSet         bool // the store has no values
		line, suspect int
		delimiter     = cmp.Or(spec.Delimiter, "\t")
		lines         = bufio.NewScanner(r)
	)
	readKey := func(target any) error { return datum.Parse(key, target) }
	readValue := func(target any) error {
		if _, isSet = target.(*datum.Null); value == "" {
			return nil
		}
		return datum.Parse(value, target)
	}
	wrongDelimiter := func() error {
		return fmt.Errorf("%s:%d: the delimiter %q is missing; set the store's to the one that the file uses", file.Path, suspect, delimiter)
	}
	lines.Split(scanLines)
	lines.Buffer(make([]byte, 64<<10), files.MaxRecordSize)
	for line = 1; lines.Scan(); line++ {
		if !utf8.Valid(lines.Bytes()) {
			return fmt.Errorf("%s:%d: the line is not UTF-8; save the file as that", file.Path, line)
		}
		key, value, cut = strings.Cut(lines.Text(), delimiter)
		if strings.TrimSpace(key) == "" && strings.TrimSpace(value) == "" {
			continue
		}
		if anyCut = anyCut || cut; !anyCut && suspect == 0 && strings.ContainsAny(key, usualDelimiters) {
			suspect = line
		}
		if err := add(readKey, readValue); err != nil {
			if suspect == line && !errors.Is(err, errEnough) {
				return wrongDelimiter()
			}
			return fmt.Errorf("%s:%d: %w", file.Path, line, err)
		}
	}
	switch {
	case lines.Err() != nil:
		return fmt.Errorf("%s:%d: %w", file.Path, line, lines.Err())
	case suspect > 0 && !anyCut && !isSet:
		return wrongDelimiter()
	}
	return nil
}

// scanLines ends a line at LF, CRLF or a lone CR, as Hadoop does.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end < 0 || data[end] == '\n' || end+1 == len(data) || data[end+1] == '\n' {
		return bufio.ScanLines(data, atEOF)
	}
	return end + 1, data[:end], nil
}
