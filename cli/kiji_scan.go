package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/kiji"
)

// kijiScanFlags are the flags that make the data request.
type kijiScanFlags struct{ versions, times, id string }

func (a *app) kijiScan() *cobra.Command {
	var (
		flags kijiScanFlags
		opts  kiji.ExportOptions
	)
	cmd := &cobra.Command{
		Use:   "scan URI",
		Short: "Print a table's rows as JSON Lines",
		Long: `Print one row a line, in the form that "sheaf kiji import" reads. The URI may end
in a list of families and columns.`,
		Example: `  sheaf kiji scan kiji://.env/default/people
  sheaf kiji scan kiji://.env/default/people/info:name,visits --max-versions all
  sheaf kiji scan kiji://.env/default/people --entity-id "['ann']"`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			uri, err := kiji.ParseURI(args[0])
			if err != nil {
				return usageError{err}
			}
			request, versions, err := flags.request()
			if err != nil {
				return err
			}
			opts.Versions = opts.Versions || versions > 1
			return a.withKijiTable(cmd, args[0], func(t *kiji.Table) error {
				if len(uri.Columns) == 0 {
					for _, family := range t.Layout().Families() {
						uri.Columns = append(uri.Columns, family.Name)
					}
				}
				for _, name := range uri.Columns {
					request.Columns = append(request.Columns, kiji.Column{Name: name, MaxVersions: versions})
				}
				if flags.id != "" {
					id, err := t.Layout().Keys().Parse(flags.id)
					if err != nil {
						return usageError{err}
					}
					opts.StartRow = fmt.Sprintf("hbase=hex:%x", id.Key())
					opts.LimitRow = opts.StartRow + "00"
				}
				_, err := a.run(cmd, func(s beam.Scope) error {
					opts.WriteOptions, opts.Rejects = a.writeOptions(), a.rejects
					return kiji.Export(s, t, request, a.output, opts)
				})
				return err
			})
		},
	}
	f := cmd.Flags()
	f.StringVar(&flags.versions, "max-versions", "1", "print `N` versions of each cell, or \"all\"; more than 1 implies --timestamps")
	f.BoolVar(&opts.Versions, "timestamps", false, "print each cell with its timestamp")
	f.StringVar(&flags.times, "timestamp", "", "keep the cells from `MIN..MAX` in milliseconds, MAX excluded; either may be left out")
	f.StringVar(&flags.id, "entity-id", "", "print only the row with this `ID`, such as \"['ann', 7]\" or hbase=hex:00ff")
	f.StringVar(&opts.StartRow, "start-row", "", "start at this `ID`; rows are in the order of their stored keys, salt included")
	f.StringVar(&opts.LimitRow, "limit-row", "", "stop before this `ID`")
	cmd.MarkFlagsMutuallyExclusive("entity-id", "start-row")
	cmd.MarkFlagsMutuallyExclusive("entity-id", "limit-row")
	a.storeFlag(cmd)
	a.outputFlags(cmd)
	a.rejectFlags(cmd)
	a.jobFlags(cmd)
	return cmd
}

// request returns the time range, and the number of versions for each column.
func (f *kijiScanFlags) request() (request kiji.DataRequest, versions int, err error) {
	if strings.EqualFold(f.versions, "all") {
		versions = kiji.AllVersions
	} else if versions, err = strconv.Atoi(f.versions); err != nil || versions < 1 {
		return request, 0, usagef(`--max-versions takes a number from 1, or "all", not %q`, f.versions)
	}
	from, to, isRange := strings.Cut(cmp.Or(f.times, ".."), "..")
	var errMin, errMax error
	request.MinTime, errMin = strconv.ParseInt(cmp.Or(from, "0"), 10, 64)
	request.MaxTime, errMax = strconv.ParseInt(cmp.Or(to, "0"), 10, 64)
	if !isRange || errMin != nil || errMax != nil || request.MinTime < 0 || to != "" && request.MaxTime <= request.MinTime {
		return request, 0, usagef("--timestamp takes MIN..MAX in milliseconds, with MIN less than MAX, not %q", f.times)
	}
	return request, versions, nil
}
