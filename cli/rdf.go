package cli

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/pipelines"
)

func rdfCommand(a *app) *cobra.Command {
	return group("rdf", "Convert, validate and count RDF files", rdfConvertCommand(a), rdfCountCommand(a))
}

const rdfFilesHelp = `Each FILE is a file, a folder or a glob. Files may be compressed, and in
different syntaxes. Blank nodes of different files are kept apart.`

func rdfConvertCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Rewrite RDF files in another syntax",
		Long: "Rewrite RDF files in another syntax, with every term unchanged. A statement that\n" +
			"the syntax cannot hold, such as a named graph in Turtle, is an error.\n\n" + rdfFilesHelp,
		Example: `  sheaf rdf convert --to turtle data.nt
  sheaf rdf convert --rejects bad.jsonl --output all.nq.gz 'dumps/*.ttl.bz2'`,
		Args: needFiles,
	}
	in, out := a.rdfInputFlags(cmd), a.rdfOutputFlags(cmd)
	a.jobFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := a.run(cmd, func(s beam.Scope) error {
			return pipelines.RDFConvert{Inputs: args, Read: in.options(), Output: a.output, Write: out.options()}.Build(s)
		})
		return err
	}
	return cmd
}

func rdfCountCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "count FILE...",
		Short: "Validate RDF files and count their statements",
		Long:  "Validate RDF files and print the number of their statements, duplicates included.\n\n" + rdfFilesHelp,
		Example: `  sheaf rdf count data.nt
  sheaf rdf count --skip-bad dumps/`,
		Args: needFiles,
	}
	in := a.rdfInputFlags(cmd)
	a.outputFlags(cmd)
	a.jobFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		_, err := a.run(cmd, func(s beam.Scope) error {
			return pipelines.RDFCount{Inputs: args, Read: in.options(), Output: a.output, Write: a.writeOptions()}.Build(s)
		})
		return err
	}
	return cmd
}

func needFiles(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usagef("name at least one FILE to read")
	}
	return nil
}
