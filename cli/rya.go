package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/pipelines"
	"github.com/sheaf/sheaf/runners"
)

func ryaCommand(a *app) *cobra.Command {
	return group("rya", "Load, query and check RDF in Rya's tables",
		ryaLoadCommand(a), ryaExportCommand(a), ryaSearchCommand(a), ryaCountCommand(a), ryaIndexCommand(a), ryaVerifyCommand(a))
}

func ryaLoadCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE...",
		Short: "Store RDF files, or a table from Accumulo",
		Long: `Store statements in the spo, po and osp tables and in the instance's indexes, with
every term unchanged. Missing tables are created. Loading the same files again,
also after a failure, is safe.

Each FILE is a file, a folder or a glob of RDF files, of SequenceFiles with
RyaStatementWritables, or of one core table's export or RFiles from Accumulo.`,
		Example: `  sheaf rya load data.ttl
  sheaf rya load --index freetext,temporal --visibility 'hr&eu' --rejects bad.jsonl dumps/
  sheaf rya load --store bigtable://my-project/my-instance exports/rya_spo`,
	}
	r, in := a.ryaFlags(cmd), a.rdfInputFlags(cmd)
	r.writeFlags()
	r.indexFlags()
	r.layoutFlag("bare RFiles hold the table `LAYOUT`: spo, po or osp")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		config, err := r.config()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			args = config.Inputs
		} else if len(config.Inputs) > 0 {
			return usagef("give either FILE arguments or the property input")
		}
		if err := needFiles(cmd, args); err != nil {
			return err
		}
		_, err = r.run(config, func(s beam.Scope) error {
			load := pipelines.RyaLoad{Inputs: args, Read: in.options(), Layout: config.Read.Layout, Store: config.Store, Write: config.Write}
			if load.Write.Rejects = a.rejects; load.Read.Format == "" {
				load.Read.Format = config.Format
			}
			return load.Build(s)
		})
		return err
	}
	return cmd
}

func ryaExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write stored statements as RDF",
		Long: `Write the statements that match, and that the authorizations allow. Without --auths
those are the unlabelled ones. No RDF syntax holds a label: --to seqfile keeps them.

` + ryaTermHelp + "\n" + ryaExportHelp,
		Example: `  sheaf rya export --to trig
  sheaf rya export --subject '<http://example.org/ann>'
  sheaf rya export --auths hr,eu --output all.nq.gz`,
		Args: cobra.NoArgs,
	}
	r := a.ryaFlags(cmd)
	r.tableFlags()
	export := r.exportFlags()
	cmd.RunE = func(*cobra.Command, []string) error { return export(nil) }
	return cmd
}

func ryaCountCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "count",
		Short: "Total the statements of each subject, predicate and graph",
		Long: `Print a line for each subject, predicate and graph: its position, its term and its
number of visible statements, separated by tabs.

` + ryaTermHelp + "\n" + ryaExportHelp,
		Example: `  sheaf rya count --by predicate,graph`,
		Args:    cobra.NoArgs,
	}
	r := a.ryaFlags(cmd)
	r.tableFlags()
	a.outputFlags(cmd)
	by := cmd.Flags().StringSlice("by", nil, "total by the positions in `LIST`: subject, predicate, graph (default: all three)")
	cmd.RunE = func(*cobra.Command, []string) error {
		config, err := r.config()
		if err != nil {
			return err
		}
		var opts rya.CountOptions
		for _, position := range *by {
			opts.By = append(opts.By, rya.Position(keyword(position)))
		}
		if err := opts.Check(); err != nil {
			return usageError{err}
		}
		if a.runner == "direct" { // it holds every shard in memory anyway
			opts.Shards = 1
		}
		_, err = r.run(config, func(s beam.Scope) error {
			config.Read.Rejects = a.rejects
			return pipelines.RyaCount{Source: config.Store, Read: config.Read, Count: opts, Output: a.output, Write: a.writeOptions()}.Build(s)
		})
		return err
	}
	return cmd
}

func ryaIndexCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "index --index LIST",
		Short: "Build indexes from the core tables",
		Long: `Build indexes over the statements that are already stored. An index that exists takes
the settings given here. Every later load keeps the indexes up to date.`,
		Example: `  sheaf rya index --index freetext,entity
  sheaf rya index --temporal-predicates http://purl.org/dc/terms/created`,
		Args: cobra.NoArgs,
	}
	r := a.ryaFlags(cmd)
	r.indexFlags()
	cmd.RunE = func(*cobra.Command, []string) error {
		config, err := r.config()
		if err != nil {
			return err
		}
		if len(config.Write.Indexes) == 0 {
			return usagef("name an index to build: --index freetext, temporal or entity")
		}
		_, err = r.run(config, func(s beam.Scope) error {
			return rya.BuildIndexes(s, config.Store, config.Write.Indexes, rya.IndexOptions{Prefix: config.Write.Prefix})
		})
		return err
	}
	return cmd
}

func ryaVerifyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find, and repair, statements that a table or an index lacks",
		Long: `Print each statement that is in one core table but is missing from another, or from
an index, and exit with status 1 if there is any. Only the statements that the
authorizations allow are checked. A repair mends the others too, and says nothing
of them.`,
		Example: `  sheaf rya verify --auths hr,eu
  sheaf rya verify --repair`,
		Args: cobra.NoArgs,
	}
	r := a.ryaFlags(cmd)
	r.authsFlag()
	a.outputFlags(cmd)
	repair := cmd.Flags().Bool("repair", false, "write what is missing")
	cmd.RunE = func(*cobra.Command, []string) error {
		config, err := r.config()
		if err != nil {
			return err
		}
		opts := rya.VerifyOptions{Prefix: config.Read.Prefix, Auths: config.Read.Auths, Repair: *repair}
		result, err := r.run(config, func(s beam.Scope) error {
			return pipelines.RyaVerify{Store: config.Store, Verify: opts, Output: a.output, Write: a.writeOptions()}.Build(s)
		})
		if err != nil || *repair || result.Counter(rya.CounterStatementsMissing) == 0 {
			return err
		}
		return errors.Join(a.finish(cmd.Context()), errors.New("statements are missing from some tables; --repair writes them"))
	}
	return cmd
}

// run runs a job with the store held open, so that it is opened only once.
func (r *ryaFlags) run(config rya.Config, build func(beam.Scope) error) (result runners.Result, err error) {
	for _, note := range config.Notes {
		fmt.Fprintln(r.cmd.ErrOrStderr(), note)
	}
	if !strings.HasPrefix(config.Store, rya.ExportScheme) {
		store, err := table.Open(r.cmd.Context(), config.Store)
		if err != nil {
			return result, err
		}
		defer store.Close() // finished writes are durable without it
	}
	return r.app.run(r.cmd, build)
}
