package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/join/tabular"
)

// joinFlags are the flags that are the join command's own.
type joinFlags struct {
	key                []string
	kind, to, strategy string
	omitHeader         bool
	maxPerKey          int64
	budget             byteSize
	tempDir            string

	// Each of these is given once for all inputs, or once for each.
	from, separator, encoding, skipLines, members []string
	noHeader                                      []int
}

func joinCommand(a *app) *cobra.Command {
	j := joinFlags{budget: join.DefaultMemoryBudget}
	cmd := &cobra.Command{
		Use:   "join --key COLUMN FILE FILE...",
		Short: "Join CSV, TSV, JSON Lines, Avro or SequenceFiles by key",
		Long: `Join two or more inputs by key. Each input is a file, a folder or a quoted glob,
compressed or not.

Keys are compared as text, exactly, and an empty key matches nothing. The output
has the key and then each input's other columns, in no order of rows. Values pass
through unchanged, also those that a spreadsheet would run as formulas.

Give --from, --separator, --encoding, --skip-lines and --members once for all
inputs, or once for each input in turn, with '' for the default.`,
		Example: `  sheaf join --key id customers.csv orders.csv
  sheaf join --key id=customer_id --kind left -o joined.jsonl customers.csv 'orders/*.tsv.gz'
  sheaf join --key plot,year --kind full rain.csv soil.csv yield.csv
  sheaf join --key 1 --no-header --kind anti all.tsv done.tsv`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			inputs, err := j.inputs(paths)
			if err != nil {
				return err
			}
			opts, err := j.options()
			if err != nil {
				return usageError{err}
			}
			_, err = a.run(cmd, func(s beam.Scope) error {
				opts.SplitSize, opts.Join.Rejects, opts.Write = a.readOptions().SplitSize, a.rejects, a.writeOptions()
				return tabular.Join(s, inputs, a.output, opts)
			})
			return err
		},
	}
	f := cmd.Flags()
	f.StringSliceVarP(&j.key, "key", "k", nil, "join on `COLUMN`, a name or a position from 1; a,b is a composite key, and a=b names a column per input")
	f.StringVar(&j.kind, "kind", "inner", "`KIND` of join: inner, left, right, full, semi or anti")
	f.StringArrayVar(&j.from, "from", nil, "read `FORMAT`: csv, tsv, jsonl, avro or seq (default: by name and first bytes)")
	f.StringVar(&j.to, "to", "", "write `FORMAT` (default: by the output's extension, else the first input's)")
	f.IntSliceVar(&j.noHeader, "no-header", nil, "the inputs have no header; --no-header=2,3 says which `INPUTS`")
	f.Lookup("no-header").NoOptDefVal = "0"
	f.BoolVar(&j.omitHeader, "no-output-header", false, "write no header")
	f.StringArrayVar(&j.separator, "separator", nil, "fields are parted by `CHAR`, or tab (default: detected)")
	f.StringArrayVar(&j.encoding, "encoding", nil, "CSV and TSV are in encoding `NAME`, such as windows-1252 (default: UTF-8, or UTF-16 with a BOM)")
	f.StringArrayVar(&j.skipLines, "skip-lines", nil, "ignore the first `N` lines of each CSV or TSV file")
	f.StringArrayVar(&j.members, "members", nil, "JSON records have the members `A,B,...` (default: those in the first 256 MiB)")
	f.StringVar(&j.strategy, "strategy", "auto", "`NAME` of the strategy: auto, shuffle, broadcast or skew")
	f.Int64Var(&j.maxPerKey, "max-per-key", 0, "fail on a key with more than `N` rows or, with --rejects or --skip-bad, set it aside")
	f.Var(&j.budget, "memory-budget", "group at most `SIZE` of rows in memory on each core, and spill the rest")
	f.StringVar(&j.tempDir, "temp-dir", "", "spill to `DIR` (default: the system's temporary folder)")
	a.inputFlags(cmd)
	a.outputFlags(cmd)
	a.jobFlags(cmd)
	return cmd
}

func (j *joinFlags) options() (tabular.Options, error) {
	kind, kindErr := tabular.ParseKind(j.kind)
	format, formatErr := tabular.ParseFormat(j.to)
	opts := tabular.Options{Kind: kind, Format: format, OmitHeader: j.omitHeader, Join: join.Options{
		MemoryBudget: int64(j.budget), TempDir: j.tempDir, MaxValuesPerKey: j.maxPerKey,
	}}
	if j.strategy != "auto" {
		opts.Join.Strategy = join.Strategy(j.strategy)
	}
	return opts, cmp.Or(kindErr, formatErr, opts.Join.Check())
}

func (j *joinFlags) inputs(paths []string) ([]tabular.Input, error) {
	n := len(paths)
	switch {
	case n < 2:
		return nil, usagef("join needs two or more inputs")
	case len(j.key) == 0:
		return nil, usagef("--key is required")
	case slices.ContainsFunc(j.noHeader, func(i int) bool { return i < 0 || i > n }):
		return nil, usagef("--no-header takes the numbers of inputs, from 1 to %d", n)
	}
	var misuse error
	// own returns an input's own value of a flag.
	own := func(flag string, values []string, input int) string {
		if len(values) > 1 && len(values) != n {
			misuse = usagef("%s has %d values for %d inputs; give one for all, or one for each", flag, len(values), n)
		}
		if len(values) == 0 {
			return ""
		}
		return values[min(input, len(values)-1)]
	}
	inputs := make([]tabular.Input, n)
	for i, path := range paths {
		in := tabular.Input{Path: path}
		for _, part := range j.key {
			in.Key = append(in.Key, own("--key "+part, strings.Split(part, "="), i))
		}
		if members := own("--members", j.members, i); members != "" {
			in.Members = strings.Split(members, ",")
		}
		in.Text.NoHeader = slices.Contains(j.noHeader, 0) || slices.Contains(j.noHeader, i+1)
		in.Text.Encoding = own("--encoding", j.encoding, i)
		var formatErr, separatorErr error
		in.Format, formatErr = tabular.ParseFormat(own("--from", j.from, i))
		in.Text.Separator, separatorErr = delimited.ParseSeparator(own("--separator", j.separator, i))
		skip, err := strconv.ParseUint(cmp.Or(own("--skip-lines", j.skipLines, i), "0"), 10, 31)
		if in.Text.SkipLines = int(skip); err != nil {
			err = usagef("--skip-lines takes a number of lines")
		}
		if err := cmp.Or(misuse, formatErr, separatorErr, err); err != nil {
			return nil, usageError{err}
		}
		inputs[i] = in
	}
	return inputs, nil
}
