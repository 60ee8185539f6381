package rfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/files/internal/press"
)

// ExportMetadata is the file that makes a folder an export.
const ExportMetadata = "exportMetadata.zip"

// Export is what Accumulo's exporttable recorded about a table.
type Export struct {
	// Table is the table's name in the instance that it came from.
	Table string
	// Tablets are in row order. Their files have bare names, as they do once
	// distcp has copied them beside the metadata.
	Tablets []Tablet
}

// ReadExport reads an ExportMetadata file. It refuses a table with a scan
// iterator other than versioning, since its files do not hold what its users saw.
func ReadExport(file io.ReaderAt, size int64) (*Export, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, err
	}
	var parts [3][]byte
	for i, name := range [...]string{"accumulo_export_info.txt", "table_config.txt", "metadata.bin"} {
		if parts[i], err = readMember(archive, name); err != nil {
			return nil, err
		}
	}
	info, config := properties(parts[0], ":"), properties(parts[1], "=")
	if version := info["exportVersion"]; version != "1" {
		return nil, fmt.Errorf("export version %q is not supported: only 1 is", version)
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		name, isIterator := strings.CutPrefix(key, "table.iterator.scan.")
		if isIterator && !strings.Contains(name, ".") && !strings.HasSuffix(config[key], ".VersioningIterator") {
			return nil, fmt.Errorf("the table's scans ran through the iterator %s (%s), which only Accumulo can apply: "+
				"clone the table, compact the clone, remove the iterator and export that", name, config[key])
		}
	}
	tablets, err := readTablets(parts[2])
	for i := range tablets {
		tablets[i].DefaultVisibility = []byte(config["table.security.scan.visibility.default"])
	}
	return &Export{Table: info["srcTableName"], Tablets: tablets}, err
}

func readMember(archive *zip.Reader, name string) ([]byte, error) {
	member, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer member.Close()
	b, err := io.ReadAll(io.LimitReader(member, press.MaxBlock+1))
	if len(b) > press.MaxBlock {
		err = press.ErrTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return b, nil
}

func properties(text []byte, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), separator)
		found[key] = value
	}
	return found
}

var errTablets = fmt.Errorf("%w: metadata.bin does not list a whole table", ErrCorrupt)

// readTablets reads cells of Accumulo's metadata table. A tablet's row is
// ID;LAST, or ID< for the last tablet, and its last cell is ~tab:~pr: 00, or 01
// and the last row of the tablet before.
func readTablets(metadata []byte) (tablets []Tablet, err error) {
	var t Tablet
	var previous Rows
	for d := (&decoder{b: metadata}); len(d.b) > 0; {
		c := d.key()
		switch c.Value = d.take(d.count()); {
		case d.bad:
			return nil, errTablets
		case string(c.Family) == "file":
			file, err := parseFile(string(c.Qualifier), string(c.Value))
			if err != nil {
				return nil, err
			}
			t.Files = append(t.Files, file)
		case string(c.Family) == "log":
			return nil, errors.New("the table has write-ahead logs: flush it, take it offline and export it again")
		case string(c.Family) == "~tab" && string(c.Qualifier) == "~pr":
			_, t.Rows.Through, t.Rows.HasThrough = bytes.Cut(c.Row, []byte(";"))
			if t.Rows.HasAfter = bytes.HasPrefix(c.Value, []byte{1}); t.Rows.HasAfter {
				t.Rows.After = c.Value[1:]
			}
			if t.Rows.HasAfter != (len(tablets) > 0) || t.Rows.HasAfter != previous.HasThrough ||
				!bytes.Equal(t.Rows.After, previous.Through) {
				return nil, errTablets
			}
			tablets, previous, t = append(tablets, t), t.Rows, Tablet{}
		}
	}
	if len(tablets) == 0 || previous.HasThrough || len(t.Files) > 0 {
		return nil, errTablets
	}
	return tablets, nil
}

// parseFile reads a file's entry, whose value is SIZE,CELLS or SIZE,CELLS,TIME.
func parseFile(location, value string) (File, error) {
	file := File{Path: path.Base(location)}
	if !strings.HasSuffix(file.Path, ".rf") || strings.Contains(file.Path, `\`) {
		return file, fmt.Errorf("the table's file %q is not an RFile", location)
	}
	if fields := strings.Split(value, ","); len(fields) > 2 {
		time, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			return file, errTablets
		}
		file.Time, file.HasTime = time, time >= 0
	}
	return file, nil
}
