// Package delimited reads and writes CSV and TSV.
//
// A [Reader] works out a file's [Header] and then cuts the rest into blocks of
// whole records, in one pass. Blocks are independent, so each can go to its own
// [Scanner] on its own goroutine.
//
// Files are taken as people save them: with a byte order mark, in UTF-16, with
// any line ending, with semicolons, blank rows or a title above the header.
// Values are not trimmed or converted, except that a header with a space after
// every separator shows that this space is no part of them.
package delimited

import (
	"bytes"
	"errors"
	"fmt"
)

const quote = '"'

// Dialect says how fields are written.
type Dialect struct {
	// Separator stands between fields.
	Separator byte
	// Quoted means that a field may be wrapped in double quotes, as in RFC 4180.
	// Otherwise a quote is a character like any other.
	Quoted bool
}

// The two standard dialects.
var (
	CSV = Dialect{Separator: ',', Quoted: true}
	TSV = Dialect{Separator: '\t'}
)

// ErrUnwritable is returned for a value that a dialect without quotes cannot hold.
var ErrUnwritable = errors.New("a value holds a tab or a line break, which TSV cannot express; write CSV or JSON Lines instead")

// ParseSeparator reads a separator as a user types it: one ASCII character,
// "tab" or `\t`. The empty string gives 0, which means "detect".
func ParseSeparator(s string) (byte, error) {
	switch {
	case s == "":
		return 0, nil
	case s == "tab" || s == `\t`:
		return '\t', nil
	case len(s) == 1 && s[0] < 0x80 && s[0] != 0 && s[0] != quote && s[0] != '\r' && s[0] != '\n':
		return s[0], nil
	}
	return 0, fmt.Errorf("separator %q is not one ASCII character or the word tab", s)
}

// AppendField appends value, quoted only if it has to be, so equal values give
// equal bytes. It fails only in a dialect without quotes, with [ErrUnwritable].
func (d Dialect) AppendField(dst, value []byte) ([]byte, error) {
	if d.plain(value) {
		return append(dst, value...), nil
	}
	if !d.Quoted {
		return dst, ErrUnwritable
	}
	dst = append(dst, quote)
	for {
		i := bytes.IndexByte(value, quote)
		if i < 0 {
			return append(append(dst, value...), quote), nil
		}
		dst = append(append(dst, value[:i+1]...), quote)
		value = value[i+1:]
	}
}

// AppendRecord appends one record and its line feed.
func (d Dialect) AppendRecord(dst []byte, values ...string) ([]byte, error) {
	if d.Quoted && len(values) == 1 && values[0] == "" {
		return append(dst, quote, quote, '\n'), nil // not a blank line, which readers skip
	}
	for i, v := range values {
		if i > 0 {
			dst = append(dst, d.Separator)
		}
		var err error
		if dst, err = d.AppendField(dst, []byte(v)); err != nil {
			return dst, err
		}
	}
	return append(dst, '\n'), nil
}

func (d Dialect) plain(value []byte) bool {
	for _, c := range value {
		if c == d.Separator || c <= quote && (c == '\n' || c == '\r' || c == quote && d.Quoted) {
			return false
		}
	}
	return true
}

// Error is a fault in the input.
type Error struct {
	Line  int64 // counted from 1
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }
