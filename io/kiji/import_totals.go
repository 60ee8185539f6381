package kiji

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
)

// A spreadsheet often ends in a row of totals, which would import as a row with
// the id "Total". That may also be a real id, so the label alone decides nothing:
// it only prompts a second pass over the file, which compares the row with those
// above it.

var errTotals = errors.New("this last row holds the totals of the rows above it; delete it or, if it is data, move it up")

// totalsLabel returns the position of a record's first value if that is a word
// for totals, and otherwise -1.
func totalsLabel(record *delimited.Scanner) int {
	for i := range record.Len() {
		text := record.Field(i)
		if len(text) == 0 {
			continue
		}
		if first := text[0] | 0x20; first != 't' && first != 'g' && first != 's' && first != ' ' {
			return -1
		}
		text = bytes.Trim(text, " :")
		for _, label := range [...]string{"total", "totals", "grand total", "subtotal", "sum"} {
			if len(text) == len(label) && strings.EqualFold(string(text), label) {
				return i
			}
		}
		return -1
	}
	return -1
}

// findTotals returns the text of a file's last record if it is a row of totals.
func findTotals(ctx context.Context, file files.File, opts delimited.Options) ([]byte, error) {
	src, err := files.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	r, err := delimited.NewReader(src, opts)
	if err != nil {
		return nil, err
	}
	var totals, buffer []byte
	above := make(columnSums, len(r.Header.Names))
	for {
		block, err := r.Next(buffer, 1<<20)
		if errors.Is(err, io.EOF) {
			return totals, nil
		} else if err != nil {
			return nil, err
		}
		for record := r.Header.Scan(block); record.Next(); {
			if record.Err() != nil {
				continue
			}
			totals = nil
			if label := totalsLabel(record); label < 0 {
				above.add(record)
			} else if above.summedBy(record, label) {
				totals = bytes.Clone(record.Record())
			}
		}
		buffer = block.Data
	}
}

// columnSums describes each column of some records.
type columnSums []struct {
	sum          float64
	filled, rows int
}

func number(text []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return n, err == nil
}

func (columns columnSums) add(record *delimited.Scanner) {
	for i := range columns {
		c, text := &columns[i], record.Field(i)
		if c.rows++; len(text) > 0 {
			n, _ := number(text)
			c.sum, c.filled = c.sum+n, c.filled+1
		}
	}
}

// summedBy reports whether a labelled record holds no other text, and either has
// a column's sum or leaves out a column that every other record fills.
func (columns columnSums) summedBy(record *delimited.Scanner, label int) (found bool) {
	const rounding = 0.005 // the values above may be shown with fewer digits than were added
	for i, c := range columns {
		text := record.Field(i)
		switch n, ok := number(text); {
		case i == label:
		case len(text) == 0:
			found = found || c.filled > 0 && c.filled == c.rows
		case !ok:
			return false
		default:
			found = found || c.filled > 0 && math.Abs(n-c.sum) <= rounding*math.Abs(n)
		}
	}
	return found
}
