package cli

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/pipelines"
)

func tableImportCommand(a *app) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "import [--table NAME] EXPORT...",
		Short: "Load the files of HBase's Export job into tables",
		Long: `Load the SequenceFiles that HBase's Export job wrote, from HBase 0.94 or later.

Each EXPORT is a folder, and goes into the table of the same name. With --table,
they are files, folders or globs that all go into that table. Tables and
families are created as needed, and cells that are there already stay, unless
the export has the same version or a delete marker for them. A failed import can
be run again.

To move a Kiji instance, import all of its kiji.INSTANCE.* tables.`,
		Example: `  sheaf table import --table users exports/users
  sheaf table import --store bigtable://my-project/my-instance exports/kiji.default.*`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := a.run(cmd, func(s beam.Scope) error {
				return pipelines.HBaseImport{Store: a.store, Table: name, Inputs: args, Read: a.readOptions()}.Build(s)
			})
			return err
		},
	}
	cmd.Flags().StringVar(&name, "table", "", "load everything into the table `NAME` (default: each folder's name)")
	a.storeFlag(cmd)
	a.inputFlags(cmd)
	a.jobFlags(cmd)
	return cmd
}
