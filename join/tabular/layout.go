package tabular

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// A layout describes the output.
//
// Each row is put into the output's format as it is read, in two pieces: its key
// and the rest. Joining rows is then only a matter of copying pieces end to end.
type layout struct {
	Format Format
	Kind   kernel.Kind
	Key    []column
	Sides  []side
	// Written is the number of leading sides whose columns are in the output.
	Written int

	AvroHeader container.Header
	SeqHeader  seq.Header
}

// A side is one input's share of the output.
type side struct {
	From    []int // the positions of the input's columns other than the key
	Columns []column
}

// A column is one column of the output.
type column struct {
	Name string
	// Prefix is written before a value, and Null instead of one.
	Prefix, Null []byte
	// Binary means that a value from an Avro input is copied as it is stored.
	Binary bool
}

// newLayout names the columns. With keepAll, even inputs that are not written
// keep their values, so that rows which are rejected are whole.
func newLayout(tables []*table, kind kernel.Kind, format Format, keepAll bool) (*layout, error) {
	l := &layout{Format: format, Kind: kind, Sides: make([]side, len(tables)), Written: len(tables)}
	if kind.Filters() {
		l.Written = 1
	}
	for _, i := range tables[0].Key {
		l.Key = append(l.Key, column{Name: tables[0].Columns[i]})
	}
	for s, t := range tables {
		for i, name := range t.Columns {
			if !slices.Contains(t.Key, i) && (s < l.Written || keepAll) {
				l.Sides[s].From, l.Sides[s].Columns = append(l.Sides[s].From, i), append(l.Sides[s].Columns, column{Name: name})
			}
		}
	}
	l.tellApart(tables)
	if format == Avro {
		return l, l.describeAvro(tables)
	}
	for _, c := range l.columns(len(l.Sides)) {
		c.Prefix = []byte{l.dialect().Separator}
		if c.Null = c.Prefix; format == JSONLines {
			c.Prefix = append(jsondoc.AppendString([]byte{','}, c.Name), ':')
			c.Null = slices.Concat(c.Prefix, []byte("null"))
		}
	}
	return l, nil
}

// columns lists the key's columns and those of the first n sides.
func (l *layout) columns(n int) (all []*column) {
	for i := range l.Key {
		all = append(all, &l.Key[i])
	}
	for _, s := range l.Sides[:n] {
		for i := range s.Columns {
			all = append(all, &s.Columns[i])
		}
	}
	return all
}

// tellApart renames columns until no two in the output have one name. Programs
// that read the output often ignore letter case, so that counts as the same.
func (l *layout) tellApart(tables []*table) {
	owners := map[string]int{} // the side that has a name, or -1 if several do
	for _, c := range l.Key {
		owners[strings.ToLower(c.Name)] = -1
	}
	for s, side := range l.Sides[:l.Written] {
		for _, c := range side.Columns {
			name := strings.ToLower(c.Name)
			if owner, ok := owners[name]; !ok {
				owners[name] = s
			} else if owner != s {
				owners[name] = -1
			}
		}
	}
	for s, side := range l.Sides[:l.Written] {
		for i, c := range side.Columns {
			if owners[strings.ToLower(c.Name)] < 0 && l.Written > 1 {
				side.Columns[i].Name = tables[s].stem(s+1) + "." + c.Name
			}
		}
	}
	taken := map[string]int{}
	for _, c := range l.columns(l.Written) {
		if l.Format == Avro {
			c.Name = avroName(c.Name)
		}
		for base := c.Name; taken[strings.ToLower(c.Name)] > 0; {
			taken[strings.ToLower(base)]++
			c.Name = fmt.Sprint(base, "_", taken[strings.ToLower(base)])
		}
		taken[strings.ToLower(c.Name)] = 1
	}
}

// isDelimited reports whether a key's piece of a row is also fit to be shuffled by.
func (l *layout) isDelimited() bool { return l.Format == CSV || l.Format == TSV }

func (l *layout) dialect() delimited.Dialect { return l.Format.dialect() }

// keepsUnkeyed reports whether a side's rows that match nothing are written.
func (l *layout) keepsUnkeyed(source int) bool {
	var alone kernel.Group
	alone.Reset(nil, len(l.Sides))
	alone.Sides[source].Len = 1
	return len(l.Kind.Select(nil, &alone)) > 0
}

// frame returns what goes around the output's rows. Avro files and SequenceFiles
// are compressed within, so for them it takes the compression out of opts.
func (l *layout) frame(output string, opts *Options) (f files.Framing, err error) {
	f.Extension = "." + string(l.Format)
	if l.Format == Avro || l.Format == SequenceFile {
		if compressed(output) {
			return f, fmt.Errorf("%s: this format is compressed within the file; drop the last extension and ask for a compression instead", output)
		}
		f.Header, err = l.frameBinary(opts.Write.Compression)
		opts.Write.Compression = ""
	} else if l.isDelimited() && !opts.OmitHeader {
		var names []string
		for _, c := range l.columns(l.Written) {
			names = append(names, c.Name)
		}
		if f.Header, err = l.dialect().AppendRecord(nil, names...); err != nil {
			err = fmt.Errorf("the header: %w", err)
		}
	}
	return f, err
}

func (l *layout) frameBinary(compression string) ([]byte, error) {
	if l.Format == SequenceFile {
		e, err := seq.NewEncoder(seq.Header{KeyClass: writable.Text, ValueClass: writable.Text, Codec: seq.Codec(compression)})
		if err != nil {
			return nil, err
		}
		l.SeqHeader = e.Header()
		return e.Preamble(), nil
	}
	l.AvroHeader.Codec = cmp.Or(map[string]container.Codec{"gzip": container.Deflate, "zstd": container.Zstd}[compression], container.Codec(compression))
	e, err := container.NewEncoder(l.AvroHeader)
	if err != nil {
		return nil, err
	}
	l.AvroHeader = e.Header()
	return e.Preamble(), nil
}
