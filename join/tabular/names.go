package tabular

import (
	"fmt"
	"path"
	"strings"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Kind says which keys a join keeps.
type Kind string

// The kinds of join, for two or more inputs.
const (
	Inner Kind = "inner" // keys that every input has
	Left  Kind = "left"  // keys that the first input has
	Right Kind = "right" // keys that the last input has
	Full  Kind = "full"  // all keys
	Semi  Kind = "semi"  // the first input's rows whose key every other input has
	Anti  Kind = "anti"  // the first input's rows whose key no other input has
)

var kinds = map[Kind]kernel.Kind{
	Inner: kernel.Inner, Left: kernel.Left, Right: kernel.Right, Full: kernel.Full, Semi: kernel.Semi, Anti: kernel.Anti,
}

// ParseKind returns the kind with a name.
func ParseKind(name string) (Kind, error) {
	kind := Kind(strings.ToLower(name))
	if _, ok := kinds[kind]; !ok {
		return "", fmt.Errorf("unknown kind %q; use inner, left, right, full, semi or anti", name)
	}
	return kind, nil
}

// Format is a format of files.
type Format string

// The formats. Each is named by its usual extension.
const (
	CSV          Format = "csv"
	TSV          Format = "tsv"
	JSONLines    Format = "jsonl"
	Avro         Format = "avro"
	SequenceFile Format = "seq"
)

var formats = map[string]Format{
	"csv": CSV, "tsv": TSV, "tab": TSV, "jsonl": JSONLines, "ndjson": JSONLines, "json": JSONLines,
	"avro": Avro, "seq": SequenceFile, "sequencefile": SequenceFile,
}

// ParseFormat returns the format with a name. The empty name gives the empty
// Format, which stands for the default.
func ParseFormat(name string) (Format, error) {
	format, ok := formats[strings.ToLower(name)]
	if !ok && name != "" {
		return "", fmt.Errorf("unknown format %q; use csv, tsv, jsonl, avro or seq", name)
	}
	return format, nil
}

// dialect is TSV for all but CSV: a SequenceFile's columns are parted by tabs too.
func (f Format) dialect() delimited.Dialect {
	if f == CSV {
		return delimited.CSV
	}
	return delimited.TSV
}

func formatOfPath(name string) Format { return formats[strings.TrimPrefix(files.Extension(name), ".")] }

// compressed reports whether a path ends in a compression's extension.
func compressed(name string) bool {
	return files.Extension(name) != strings.ToLower(path.Ext(vfs.Base(name)))
}
