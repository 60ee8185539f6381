package cli

import (
	"errors"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/pipelines"
	"github.com/sheaf/sheaf/transforms"
)

func gatherCommand(a *app) *cobra.Command {
	var (
		job    pipelines.Gather
		params []string
	)
	cmd := &cobra.Command{
		Use:   "gather --gatherer NAME --input SPEC [--output SPEC]",
		Short: "Run a gatherer over a Kiji table",
		Long: `Run a gatherer over a Kiji table. The flags and specs are those of "kiji gather".

An output spec is one of:
  format=FORMAT file=DIR nsplits=N   a folder of parts; N is the number of reducers
  format=kiji table=URI              a table; the URI may end in /family:qualifier
  format=FORMAT                      standard output
  PATH                               one file if it ends in a format's extension
FORMAT is text, seq, map, avro, avrokv, jsonl or csv.

Gatherers: ` + strings.Join(transforms.GathererNames(), ", ") + `
Reducers:  ` + strings.Join(transforms.ReducerNames(), ", "),
		Example: `  sheaf gather --gatherer family-size --reducer int-sum --input default/households
  sheaf gather --gatherer=family-size \
    --input="format=kiji table=kiji://.env/default/households" \
    --output="format=seq file=out/sizes nsplits=1"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if job.Gatherer == "" || job.Input == "" {
				return usagef("--gatherer and --input are required; the gatherers are %s", strings.Join(transforms.GathererNames(), ", "))
			}
			if job.Params, err = parseParams(params); err != nil {
				return err
			}
			job.Store, job.Output, job.Write = a.store, a.output, a.writeOptions()
			if job.KVStores != "" {
				a.reads = append(a.reads, vfs.PlaceOf(job.KVStores))
			}
			job.Warn = func(message string) { cmd.PrintErrln(cmd.Root().Name()+":", message) }
			_, err = a.run(cmd, func(s beam.Scope) error {
				job.Rejects = a.rejects
				return job.Build(cmd.Context(), s)
			})
			if _, ok := errors.AsType[pipelines.SettingError](err); ok {
				return usageError{err}
			}
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&job.Gatherer, "gatherer", "", "run the gatherer `NAME`")
	f.StringVar(&job.Combiner, "combiner", "", "shrink the pairs before the shuffle with the reducer `NAME`; sums need none")
	f.StringVar(&job.Reducer, "reducer", "", "group the pairs by key and run the reducer `NAME`")
	f.StringVar(&job.Input, "input", "", "read the table in `SPEC`: \"format=kiji table=URI\", or the URI alone")
	f.StringVar(&job.StartRow, "start-row", "", "start at the row `ID`")
	f.StringVar(&job.LimitRow, "limit-row", "", "stop before the row `ID`")
	f.StringVar(&job.KVStores, "kvstores", "", "bind key-value stores as the XML `FILE` says")
	f.StringArrayVarP(&params, "define", "D", nil, "set a parameter, as -D`key=value`")
	a.storeFlag(cmd)
	a.outputFlags(cmd)
	a.rejectFlags(cmd)
	a.jobFlags(cmd)
	cmd.Flag("output").Usage = "write to `SPEC` (default: text on standard output)"
	cmd.Flag("compress").Usage = "compress with `CODEC`: gzip, bzip2, zstd or xz; within seq, map and avro files, also snappy or deflate"
	acceptKijiFlags(cmd, a)
	return cmd
}

// acceptKijiFlags lets old command lines run as they are.
func acceptKijiFlags(cmd *cobra.Command, a *app) {
	f := cmd.Flags()
	f.BoolVar(&a.verbose, "debug", false, "")
	f.Bool("interactive", false, "") // Nothing here asks a question.
	f.String("lib", "", "")          // Gatherers are compiled in.
	for _, name := range []string{"debug", "interactive", "lib"} {
		f.Lookup(name).Hidden = true
	}
}

// parseParams reads -D options. As in Hadoop, the last for a key wins.
func parseParams(options []string) (map[string]string, error) {
	params := map[string]string{}
	for _, option := range options {
		key, value, ok := strings.Cut(option, "=")
		if !ok || key == "" {
			return nil, usagef("-D%s is not of the form -Dkey=value", option)
		}
		params[key] = value
	}
	return params, nil
}
