package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/table"
)

func tableCommand(a *app) *cobra.Command {
	return group("table", "List, copy and import the tables of a store", tableLsCommand(a), tableCopyCommand(a), tableImportCommand(a))
}

func tableLsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ls [TABLE...]",
		Short:   "List a store's tables, with their families and what those keep",
		Example: "  sheaf table ls\n  sheaf table ls --store local:other",
	}
	a.storeFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		store, err := table.Open(cmd.Context(), a.store)
		if err != nil {
			return err
		}
		defer store.Close()
		if len(names) == 0 {
			if names, err = store.Tables(cmd.Context()); err != nil {
				return err
			}
		}
		if len(names) == 0 {
			fmt.Fprintln(os.Stderr, store.URL(), "has no tables")
			return nil
		}
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(w, "TABLE\tFAMILY\tVERSIONS\tTTL")
		for _, name := range names {
			schema, err := store.Schema(cmd.Context(), name)
			if err != nil {
				return err
			}
			if len(schema.Families) == 0 {
				fmt.Fprintf(w, "%s\t-\t-\t-\n", name)
			}
			for _, f := range schema.Families {
				versions, ttl := "all", "none"
				if f.MaxVersions > 0 {
					versions = strconv.Itoa(f.MaxVersions)
				}
				if f.TTL > 0 {
					ttl = f.TTL.String()
				}
				fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", name, f.Name, versions, ttl)
			}
		}
		return w.Flush()
	}
	return cmd
}

func tableCopyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy --to URL [TABLE...]",
		Short: "Copy tables to another store, cell for cell",
		Long: `Copy tables from --store to the store at --to, with their families and every
live cell. A TABLE may be a pattern such as 'rya_*'; with none, all are copied.
If a copy fails or is interrupted, running it again completes it.`,
		Example: `  sheaf table copy --to local:backup
  sheaf table copy --to bigtable://my-project/my-instance 'rya_*'`,
	}
	var to string
	var opts table.CopyOptions
	cmd.Flags().StringVar(&to, "to", "", "copy into the store at `URL`")
	cmd.Flags().BoolVar(&opts.Merge, "merge", false, "add to tables that already have cells")
	a.storeFlag(cmd)
	a.jobFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, tables []string) error {
		if to == "" {
			return usagef("--to must name the store to copy into, such as local:backup")
		}
		opts.Tables = tables
		_, err := a.run(cmd, func(s beam.Scope) error { return table.Copy(s, a.store, to, opts) })
		if errors.Is(err, table.ErrExists) {
			return fmt.Errorf("%w; use --merge to add to it", err)
		}
		return err
	}
	return cmd
}
