package bigtable

import (
	"bytes"
	"context"
	"math"

	"github.com/sheaf/sheaf/io/table"
)

// Page makes a request for each page, since Bigtable returns rows whole. Each
// starts after the last cell of the one before: at an older version of its
// column if there may be one, and otherwise at the next qualifier.
func (s *store) Page(ctx context.Context, schema table.Schema, q table.Query, size int, yield func(*table.Batch) bool) error {
	c := q.Columns[0]
	family, err := schema.Family(c.Family)
	if err != nil {
		return err
	}
	left := c.Limit
	if left == 0 {
		left = math.MaxInt
	}
	start, _ := q.Time.Bounds()
	var column []byte // of the last cell
	var versions int  // returned of that column, if it is unfinished
	var oldest int64  // of those
	for left > 0 && (versions > 0 || !c.Qualifiers.Empty()) {
		page, part := q, c
		part.Limit = min(size, left)
		if versions > 0 {
			part.Qualifiers, part.Versions = table.Only(column), max(0, c.Versions-versions)
			page.Time.End = oldest
		}
		page.Columns = []table.Column{part}
		b := new(table.Batch)
		if err := s.Scan(ctx, schema, page, func(got *table.Batch) bool { b = got; return true }); err != nil {
			return err
		}
		n := b.NumCells()
		left -= n
		lastPage := n < part.Limit && versions == 0
		if n < part.Limit {
			versions = 0
		} else {
			column, oldest = bytes.Clone(b.Qualifier(n-1)), b.Timestamp(n-1)
			for i := n - 1; i >= 0 && bytes.Equal(b.Qualifier(i), column); i-- {
				versions++
			}
			if versions == c.Versions || versions == family.MaxVersions || oldest == start {
				versions = 0
			}
			c.Qualifiers.Start = table.After(column)
		}
		if n > 0 && !yield(b) || lastPage {
			break
		}
	}
	return nil
}
