package table

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Limits of every store. They are Bigtable's.
const (
	MaxRowKey    = 4 << 10                // bytes in a row key, which cannot be empty
	MaxQualifier = 16 << 10               // bytes in a qualifier
	MaxValue     = 100 << 20              // bytes in a value
	MaxRowRead   = 256 << 20              // bytes of one row that a scan returns; page through larger rows
	MaxTimestamp = math.MaxInt64/1000 - 1 // the latest timestamp; the earliest is 0
)

// Kinds of error that callers can test for with [errors.Is].
var (
	ErrNotFound = errors.New("does not exist")
	ErrExists   = errors.New("already exists")
	ErrLimit    = errors.New("outside the store's limits")
)

// Schema describes a table.
type Schema struct {
	Name     string
	Families []Family // sorted by name when a store returns them
}

// Family is a group of columns with one retention policy. Stores collect
// garbage lazily, but no read returns a cell that the policy has retired.
type Family struct {
	Name        string
	MaxVersions int           // versions kept of each column; 0 keeps all
	TTL         time.Duration // age at which a cell expires, in whole milliseconds; 0 is never
}

// Oldest returns the earliest timestamp that has not expired at now.
func (f Family) Oldest(now time.Time) int64 {
	if f.TTL == 0 {
		return 0
	}
	return max(0, now.UnixMilli()-f.TTL.Milliseconds())
}

// Family returns the named family. The error lists those that exist.
func (s Schema) Family(name string) (Family, error) {
	if i := slices.IndexFunc(s.Families, func(f Family) bool { return f.Name == name }); i >= 0 {
		return s.Families[i], nil
	}
	names := make([]string, len(s.Families))
	for i, f := range s.Families {
		names[i] = f.Name
	}
	return Family{}, fmt.Errorf("family %q %w in table %s (families: %s)", name, ErrNotFound, s.Name, list(names))
}

var (
	tableName  = regexp.MustCompile(`^[_a-zA-Z0-9][-_.a-zA-Z0-9]{0,49}$`)
	familyName = regexp.MustCompile(`^[-_.a-zA-Z0-9]{1,64}$`)
)

// Validate reports whether a store can create the table.
func (s Schema) Validate() error {
	if !tableName.MatchString(s.Name) {
		return fmt.Errorf("table name %q is %w: use 1 to 50 letters, digits, '_', '-' or '.', not starting with '-' or '.'", s.Name, ErrLimit)
	}
	seen := map[string]bool{}
	for _, f := range s.Families {
		switch {
		case !familyName.MatchString(f.Name):
			return fmt.Errorf("table %s: family name %q is %w: use 1 to 64 letters, digits, '_', '-' or '.'", s.Name, f.Name, ErrLimit)
		case seen[f.Name]:
			return fmt.Errorf("table %s: family %s is listed twice", s.Name, f.Name)
		case f.MaxVersions < 0 || f.MaxVersions > math.MaxInt32:
			return fmt.Errorf("table %s, family %s: max versions %d is not between 0 and %d", s.Name, f.Name, f.MaxVersions, math.MaxInt32)
		case f.TTL < 0 || f.TTL%time.Millisecond != 0:
			return fmt.Errorf("table %s, family %s: TTL %v is negative or not whole milliseconds", s.Name, f.Name, f.TTL)
		}
		seen[f.Name] = true
	}
	return nil
}

// sorted returns a copy of s with its families in name order.
func (s Schema) sorted() Schema {
	s.Families = slices.SortedFunc(slices.Values(s.Families), func(a, b Family) int { return strings.Compare(a.Name, b.Name) })
	return s
}

// CheckCell reports whether a store can hold the cell. The error wraps
// [ErrLimit] and quotes none of the cell's bytes.
func CheckCell(row, qualifier []byte, timestamp int64, value []byte) error {
	switch {
	case len(row) == 0 || len(row) > MaxRowKey:
		return fmt.Errorf("a row key of %d bytes is %w (1 to %d)", len(row), ErrLimit, MaxRowKey)
	case len(qualifier) > MaxQualifier:
		return fmt.Errorf("a qualifier of %d bytes is %w (at most %d)", len(qualifier), ErrLimit, MaxQualifier)
	case timestamp < 0 || timestamp > MaxTimestamp:
		return fmt.Errorf("timestamp %d is %w (0 to %d milliseconds)", timestamp, ErrLimit, int64(MaxTimestamp))
	case len(value) > MaxValue:
		return fmt.Errorf("a value of %d bytes is %w (at most %d)", len(value), ErrLimit, MaxValue)
	}
	return nil
}

func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
