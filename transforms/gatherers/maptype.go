package gatherers

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
)

func init() { transforms.RegisterGatherer("map-type-delimited-file", &MapTypeDelimitedFile{}) }

// MapTypeDelimitedFile emits a line for each cell of a family: the entity id,
// the timestamp, the qualifier and the value. A value that is not a string is
// JSON. Only the value may hold the delimiter.
type MapTypeDelimitedFile struct {
	Family string `param:"kiji.export.map.family,required"`
	// Delimiter is "|" if it is empty.
	Delimiter string `param:"kiji.export.field.delimiter"`
	// MaxVersions is 1 by default.
	MaxVersions int `param:"kiji.export.max.versions"`

	line []byte
}

// DataRequest implements [transforms.Gatherer].
func (g *MapTypeDelimitedFile) DataRequest() kiji.DataRequest {
	return kiji.DataRequest{Columns: []kiji.Column{{Name: g.Family, MaxVersions: g.MaxVersions}}}
}

// Gather implements [transforms.Gatherer].
func (g *MapTypeDelimitedFile) Gather(row kiji.Row, out *transforms.Context[string, transforms.Null]) (err error) {
	id, delimiter := row.ID().String(), cmp.Or(g.Delimiter, "|")
	for cell := range row.Family(g.Family).Versions() {
		qualifier := cell.Qualifier()
		if strings.Contains(id, delimiter) || strings.Contains(qualifier, delimiter) {
			return fmt.Errorf("the id or the qualifier %q holds the delimiter; set kiji.export.field.delimiter", qualifier)
		}
		line := append(append(g.line[:0], id...), delimiter...)
		line = append(strconv.AppendInt(line, cell.Timestamp(), 10), delimiter...)
		line = append(append(line, qualifier...), delimiter...)
		if g.line, err = appendValue(line, cell); err != nil {
			return err
		}
		out.Emit(string(g.line), transforms.Null{})
	}
	return nil
}

// appendValue appends a string as it is, and anything else as JSON.
func appendValue(dst []byte, cell kiji.Cell) ([]byte, error) {
	start := len(dst)
	dst, err := cell.AppendJSON(dst)
	if err == nil && dst[start] == '"' {
		if text, err := cell.Text(); err == nil {
			return append(dst[:start], text...), nil
		}
	}
	return dst, err
}
