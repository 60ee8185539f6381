package kiji

import (
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// The members of a row's JSON that are not names from the layout.
const (
	idMember        = "@id"
	timestampMember = "@timestamp"
	versionsMember  = "@versions"
)

// AppendJSON appends the row as one JSON object, which [Import] reads back:
//
//	{"@id":["h1"],"info":{"zip_code":94110},"members":{"ann":"adult"}}
//
// With versions, each value gives way to all its requested versions:
//
//	{"@versions":[{"timestamp":20,"value":94110},{"timestamp":10,"value":94107}]}
func (r Row) AppendJSON(dst []byte, versions bool) ([]byte, error) {
	dst = r.ID().AppendJSON(append(dst, `{"`+idMember+`":`...))
	for _, f := range r.batch.view.families {
		if f.paged {
			return dst, fmt.Errorf("row %s cannot be printed, since %s is paged", r.ID(), f.Name)
		}
		last := -1
		for c := range r.span(f).cells(versions) {
			var err error
			switch {
			case last < 0:
				dst = append(append(append(dst, `,"`...), f.Name...), `":{`...)
				dst, err = c.appendName(dst, versions)
			case versions && sameColumn(r.batch.cells, last, c.index):
				dst = append(dst[:len(dst)-len("]}")], ',')
			default:
				dst, err = c.appendName(append(dst, ','), versions)
			}
			if err != nil {
				return dst, err
			}
			if last = c.index; versions {
				dst = append(strconv.AppendInt(append(dst, `{"timestamp":`...), c.Timestamp(), 10), `,"value":`...)
			}
			if dst, err = c.column.decoder.AppendJSON(dst, c.Stored(), true); err != nil {
				return dst, c.fail(err)
			}
			if versions {
				dst = append(dst, "}]}"...)
			}
		}
		if last >= 0 {
			dst = append(dst, '}')
		}
	}
	return append(dst, '}'), nil
}

func (c Cell) appendName(dst []byte, versions bool) ([]byte, error) {
	if c.column.qualifier != "" {
		dst = jsondoc.AppendString(dst, c.column.qualifier)
	} else if qualifier := c.mapQualifier(); utf8.Valid(qualifier) {
		dst = jsondoc.AppendString(dst, qualifier)
	} else {
		return dst, c.fail(errors.New("the qualifier is not UTF-8"))
	}
	if dst = append(dst, ':'); versions {
		dst = append(dst, `{"`+versionsMember+`":[`...)
	}
	return dst, nil
}
