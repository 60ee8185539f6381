package cli

import (
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/pipelines"
)

func catCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cat FILE...",
		Short: "Print SequenceFiles, MapFiles and Avro files as JSON Lines",
		Long: `Print SequenceFiles, MapFiles and Avro container files as JSON Lines.

A FILE may be a job's output folder or a glob, and its format is told by its
contents. Pairs print as {"key":...,"value":...}, and other Avro records as they
are. Writable longs, floats and doubles are JSON strings, so that no digit is
lost; bytes are hex. A class that sheaf does not know prints as {"hex":"..."}.`,
		Example: `  sheaf cat counts/part-r-00000
  sheaf cat hdfs:///user/ann/counts --output counts.jsonl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if kind := files.Extension(a.output); slices.Contains([]string{".seq", ".avro", ".csv", ".tsv"}, kind) {
				return usagef("cat writes JSON Lines, not %s; name the output .jsonl", kind)
			}
			_, err := a.run(cmd, func(s beam.Scope) error {
				return pipelines.Cat{Inputs: args, Output: a.output, Read: a.readOptions(), Write: a.writeOptions()}.Build(s)
			})
			return err
		},
	}
	a.inputFlags(cmd)
	a.outputFlags(cmd)
	a.jobFlags(cmd)
	return cmd
}
