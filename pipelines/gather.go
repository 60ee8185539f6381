package pipelines

import (
	"context"
	"fmt"
	"maps"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms"
	_ "github.com/sheaf/sheaf/transforms/gatherers" // the built-in gatherers
)

// Gather is the job of `sheaf gather`, in the terms of Kiji's command line.
type Gather struct {
	// Store is the URL of the store that holds the tables.
	Store string
	// Gatherer, Combiner and Reducer are registered names. The last two may be empty.
	Gatherer, Combiner, Reducer string
	// Input is "format=kiji table=URI", or the URI alone.
	Input string
	// Output is a spec such as "format=seq file=DIR nsplits=1" or "format=kiji
	// table=URI", or a path alone. Without a path it is standard output.
	Output string
	// StartRow and LimitRow are as in [kiji.ReadOptions].
	StartRow, LimitRow string
	// KVStores is the path of Kiji's XML bindings, if there are any.
	KVStores string
	// Params are the -D options.
	Params map[string]string

	Write   files.WriteOptions
	Rejects *files.Rejects
	// Warn, if set, is told of each key in a spec that has no effect.
	Warn func(message string)
}

// A SettingError is a mistake in a job's settings that shows without reading
// any data, such as a malformed spec or the name of a gatherer that does not exist.
type SettingError struct{ error }

// Unwrap returns the mistake.
func (e SettingError) Unwrap() error { return e.error }

// Build adds the job to a pipeline.
func (g Gather) Build(ctx context.Context, s beam.Scope) error {
	job, err := g.parse()
	if err != nil {
		return SettingError{err}
	}
	if g.KVStores != "" {
		if job.options.Stores, err = readStores(ctx, g.KVStores); err != nil {
			return err
		}
	}
	from, err := kiji.Open(ctx, g.Store, job.input)
	if err != nil {
		return err
	}
	defer from.Close()
	if job.table == "" {
		return transforms.GatherTo(s, from, job.gatherer, job.file, job.options)
	}
	to, err := kiji.Open(ctx, g.Store, job.table)
	if err != nil {
		return err
	}
	defer to.Close()
	return transforms.GatherTo(s, from, job.gatherer, transforms.TableOutput{Table: to, Column: job.column}, job.options)
}

// A gatherJob is a Gather with its names looked up and its specs parsed.
type gatherJob struct {
	gatherer      transforms.AnyGatherer
	options       transforms.GatherOptions
	input         string
	file          transforms.FileOutput
	table, column string // of the output, if that is a table
}

func (g Gather) parse() (job gatherJob, err error) {
	job.options = transforms.GatherOptions{
		Rows: kiji.ReadOptions{StartRow: g.StartRow, LimitRow: g.LimitRow}, Params: maps.Clone(g.Params), Rejects: g.Rejects,
	}
	if job.gatherer, err = transforms.LookupGatherer(g.Gatherer); err != nil {
		return job, err
	}
	if g.Combiner != "" {
		if job.options.Combiner, err = transforms.LookupReducer(g.Combiner); err != nil {
			return job, err
		}
	}
	if g.Reducer != "" {
		if job.options.Reducer, err = transforms.LookupReducer(g.Reducer); err != nil {
			return job, err
		}
	}
	if job.input, err = g.parseInput(); err != nil {
		return job, fmt.Errorf("the input %q: %w", g.Input, err)
	}
	if err := g.parseOutput(&job); err != nil {
		return job, fmt.Errorf("the output %q: %w", g.Output, err)
	}
	return job, nil
}

func readStores(ctx context.Context, path string) (map[string]transforms.StoreSource, error) {
	found, err := files.Match(ctx, path)
	if err != nil {
		return nil, err
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s: the store bindings must be one file", path)
	}
	r, err := files.OpenText(ctx, found[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer r.Close()
	return transforms.ParseStores(path, r)
}
