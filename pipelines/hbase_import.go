package pipelines

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/table/hbase"
)

// HBaseImport loads the output of HBase's Export job into a store.
type HBaseImport struct {
	// Store is the store's URL.
	Store string
	// Inputs are folders, or globs of folders, each named after its table.
	Inputs []string
	// Table, if set, takes all the inputs, which may then be files too.
	Table string

	Read files.ReadOptions
}

// Build adds the job to a pipeline.
func (h HBaseImport) Build(s beam.Scope) error {
	exports, err := h.exports(context.Background())
	if err != nil {
		return err
	}
	_, err = hbase.Import(s, h.Store, exports, h.Read)
	return err
}

func (h HBaseImport) exports(ctx context.Context) ([]hbase.Export, error) {
	matched, err := files.Match(ctx, h.Inputs...)
	if err != nil || h.Table != "" {
		return []hbase.Export{{Table: h.Table, Files: matched}}, err
	}
	var exports []hbase.Export
	for _, file := range matched {
		name := vfs.Base(vfs.Dir(file.Path))
		if !strings.HasPrefix(vfs.Base(file.Path), "part-") || strings.Trim(name, "./") == "" {
			return nil, fmt.Errorf("%s is not a part file in a folder named after its table; name the table with --table", file.Path)
		}
		i := slices.IndexFunc(exports, func(e hbase.Export) bool { return e.Table == name })
		if i < 0 {
			i, exports = len(exports), append(exports, hbase.Export{Table: name})
		}
		exports[i].Files = append(exports[i].Files, file)
	}
	return exports, nil
}
