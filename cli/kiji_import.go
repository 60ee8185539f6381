package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/io/kiji"
)

// kijiImportFlags are the flags that do not go straight into kiji.ImportOptions.
type kijiImportFlags struct {
	descriptor, separator string
	schemas               map[string]string
	timestamp             int64
}

func (a *app) kijiImport() *cobra.Command {
	var (
		uri   kijiURI
		flags kijiImportFlags
		opts  kiji.ImportOptions
	)
	cmd := &cobra.Command{
		Use:   "import --table URI [--descriptor FILE] FILE...",
		Short: "Load JSON Lines, CSV or TSV into a table",
		Long: `Load files into a table. Without a descriptor, each line is one row, as "sheaf
kiji scan" prints it:

  {"@id":["h1"],"info":{"zip_code":94110},"members":{"ann":"adult"}}

With Kiji's import descriptor, the files are CSV, TSV or JSON Lines of any shape.`,
		Example: `  sheaf kiji import --table kiji://.env/default/people examples/kiji/people.jsonl
  sheaf kiji import --table kiji://.env/default/people --descriptor examples/kiji/import.json examples/kiji/people.csv`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if err := flags.apply(cmd.Context(), &opts); err != nil {
				return err
			}
			for _, path := range append(slices.Collect(maps.Values(flags.schemas)), flags.descriptor) {
				if path != "" {
					a.reads = append(a.reads, vfs.PlaceOf(path))
				}
			}
			if cmd.Flag("timestamp").Changed {
				opts.Time = time.UnixMilli(flags.timestamp)
			}
			return a.withKijiTable(cmd, string(uri), func(t *kiji.Table) error {
				_, err := a.run(cmd, func(s beam.Scope) error {
					opts.ReadOptions = a.readOptions()
					return kiji.Import(s, t, patterns, opts)
				})
				return err
			})
		},
	}
	a.kijiTableFlags(cmd, &uri)
	f := cmd.Flags()
	f.StringVar(&flags.descriptor, "descriptor", "", "map fields to columns by Kiji's import descriptor in `FILE`")
	f.StringVar(&opts.Format, "from", "", "read the files as `FORMAT`: csv, tsv or json (default: by their extensions)")
	f.StringSliceVar(&opts.Header, "header", nil, "the `NAMES` of the fields, for files without a header row")
	f.StringVar(&flags.separator, "separator", "", "the `CHARACTER` between fields, or \"tab\" (default: detected)")
	f.StringVar(&opts.Encoding, "encoding", "", "the `NAME` of the encoding of CSV or TSV files, such as windows-1252 (default: UTF-8)")
	f.StringToStringVar(&flags.schemas, "schema", nil, "write a column with the Avro schema in a file, given as `COLUMN=FILE`")
	f.Int64Var(&flags.timestamp, "timestamp", 0, "give the cells this time, in `MILLISECONDS` since 1970 (default: now)")
	a.inputFlags(cmd)
	a.jobFlags(cmd)
	return cmd
}

func (f *kijiImportFlags) apply(ctx context.Context, opts *kiji.ImportOptions) (err error) {
	if opts.Separator, err = delimited.ParseSeparator(f.separator); err != nil {
		return usageError{err}
	}
	if f.timestamp < 0 {
		return usagef("--timestamp cannot be negative")
	}
	opts.Format, opts.Schemas = strings.ToLower(opts.Format), map[string]string{}
	for column, path := range f.schemas {
		if opts.Schemas[column], err = readDescriptor(ctx, path, func(_ string, text []byte) (string, error) { return string(text), nil }); err != nil {
			return err
		}
	}
	if f.descriptor != "" {
		opts.Descriptor, err = readDescriptor(ctx, f.descriptor, kiji.ParseImportDescriptor)
	}
	return err
}
