package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

func kijiCommand(a *app) *cobra.Command {
	return group("kiji", "Create, load and inspect Kiji tables",
		a.kijiCreateTable(), a.kijiImport(), a.kijiScan(), a.kijiLs(), a.kijiUpdateLayout(), a.kijiDropTable())
}

// kijiTableFlags adds --store and a required --table.
func (a *app) kijiTableFlags(cmd *cobra.Command, uri *kijiURI) {
	a.storeFlag(cmd)
	cmd.Flags().Var(uri, "table", "the table's `URI`, such as kiji://.env/default/households")
	cobra.CheckErr(cmd.MarkFlagRequired("table"))
}

// kijiURI is a flag that holds a well-formed URI.
type kijiURI string

func (u *kijiURI) String() string { return string(*u) }
func (*kijiURI) Type() string     { return "URI" }

func (u *kijiURI) Set(text string) error {
	*u = kijiURI(text)
	parsed, err := kiji.ParseURI(text)
	if err == nil && len(parsed.Columns) > 0 {
		return errors.New("the URI must name a table, and no columns")
	}
	return err
}

// withKijiTable keeps a table, and so its store, open while use runs.
func (a *app) withKijiTable(cmd *cobra.Command, uri string, use func(*kiji.Table) error) error {
	t, err := kiji.Open(cmd.Context(), a.store, uri)
	if err != nil {
		return err
	}
	err = use(t)
	if closeErr := t.Close(); err == nil {
		return closeErr
	}
	return err
}

// maxDescriptorSize is far above any real layout, descriptor or schema.
const maxDescriptorSize = 64 << 20

// readDescriptor reads one small text file and gives it to parse.
func readDescriptor[T any](ctx context.Context, path string, parse func(name string, text []byte) (T, error)) (none T, err error) {
	matches, err := files.Match(ctx, path)
	if err != nil {
		return none, err
	}
	if len(matches) != 1 {
		return none, fmt.Errorf("%s names %d files, not one", path, len(matches))
	}
	r, err := files.OpenText(ctx, matches[0])
	if err != nil {
		return none, err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxDescriptorSize+1))
	if err := errors.Join(err, r.Close()); err != nil {
		return none, fmt.Errorf("%s: %w", path, err)
	}
	if len(text) > maxDescriptorSize {
		return none, fmt.Errorf("%s is larger than %d MiB", path, maxDescriptorSize>>20)
	}
	return parse(path, text)
}

// kijiLayoutCommand completes a command that applies a layout file to a table.
func (a *app) kijiLayoutCommand(cmd *cobra.Command, apply func(ctx context.Context, uri string, desc *layout.Desc) (report string, err error)) *cobra.Command {
	var (
		uri  kijiURI
		path string
	)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		desc, err := readDescriptor(cmd.Context(), path, layout.Parse)
		if err != nil {
			return err
		}
		report, err := apply(cmd.Context(), string(uri), desc)
		if err == nil {
			cmd.PrintErrln(report)
		}
		return err
	}
	a.kijiTableFlags(cmd, &uri)
	cmd.Flags().StringVar(&path, "layout", "", "Kiji's layout descriptor, a JSON `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("layout"))
	return cmd
}

func (a *app) kijiCreateTable() *cobra.Command {
	return a.kijiLayoutCommand(&cobra.Command{
		Use:     "create-table --table URI --layout FILE",
		Short:   "Create a table, and its instance if need be",
		Example: "  sheaf kiji create-table --table kiji://.env/default/people --layout examples/kiji/layout.json",
	}, func(ctx context.Context, uri string, desc *layout.Desc) (string, error) {
		t, err := kiji.Create(ctx, a.store, uri, desc)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Created %s in %s", t.URI(), a.store), t.Close()
	})
}

func (a *app) kijiUpdateLayout() *cobra.Command {
	return a.kijiLayoutCommand(&cobra.Command{
		Use:   "update-layout --table URI --layout FILE",
		Short: "Add, rename or delete columns",
		Long: `Give a table its next layout. The file lists every locality group, family and
column that the table has: "renamed_from" renames one, and "delete": true deletes
it. The easiest start is the current layout, as "sheaf kiji ls" prints it.`,
		Example: `  sheaf kiji ls kiji://.env/default/people > next.json   # then edit it
  sheaf kiji update-layout --table kiji://.env/default/people --layout next.json`,
	}, func(ctx context.Context, uri string, desc *layout.Desc) (string, error) {
		l, err := kiji.UpdateLayout(ctx, a.store, uri, desc)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Table %s now has layout %s", l.Name(), l.ID()), nil
	})
}

func (a *app) kijiDropTable() *cobra.Command {
	var uri kijiURI
	cmd := &cobra.Command{
		Use:     "drop-table --table URI",
		Short:   "Delete a table with all its rows",
		Example: "  sheaf kiji drop-table --table kiji://.env/default/people",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := kiji.Drop(cmd.Context(), a.store, string(uri))
			if err == nil {
				cmd.PrintErrf("Dropped %s from %s\n", uri, a.store)
			}
			return err
		},
	}
	a.kijiTableFlags(cmd, &uri)
	return cmd
}

func (a *app) kijiLs() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ls [URI]",
		Short: "List instances or an instance's tables, or print a table's layout",
		Example: `  sheaf kiji ls
  sheaf kiji ls kiji://.env/default
  sheaf kiji ls kiji://.env/default/people`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := strings.Join(args, "")
			uri, err := kiji.ParseURI(text)
			if err != nil {
				return usageError{err}
			}
			if uri.Table != "" {
				return a.withKijiTable(cmd, text, func(t *kiji.Table) error {
					desc, err := t.Desc()
					if err == nil {
						_, err = fmt.Fprintln(cmd.OutOrStdout(), desc)
					}
					return err
				})
			}
			found, err := kiji.List(cmd.Context(), a.store, text)
			if err == nil && len(found) == 0 {
				cmd.PrintErrf("%s has no Kiji tables\n", cmp.Or(text, a.store))
			}
			for i := 0; i < len(found) && err == nil; i++ {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), found[i])
			}
			return err
		},
	}
	a.storeFlag(cmd)
	return cmd
}
