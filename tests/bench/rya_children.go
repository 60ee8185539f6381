package main

import (
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya"
	_ "github.com/sheaf/sheaf/io/table/local" // for the library's jobs
)

// Each child takes its store's URL, or else its input. Those that read a store
// write to standard output.
func init() {
	register.Function1x1(totalLine)
	for name, build := range map[string]func(s beam.Scope, store string, args []string) error{
		"rya-load-batches": func(s beam.Scope, store string, inputs []string) error {
			batches, err := rdf.ReadBatches(s, inputs, rdf.ReadOptions{})
			if err != nil {
				return err
			}
			return rya.WriteBatches(s, store, batches, rya.WriteOptions{})
		},
		"rya-load-statements": func(s beam.Scope, store string, inputs []string) error {
			statements, err := rdf.Read(s, inputs, rdf.ReadOptions{})
			if err != nil {
				return err
			}
			return rya.Write(s, store, statements, rya.WriteOptions{})
		},
		"rya-export-statements": func(s beam.Scope, store string, _ []string) error {
			statements, err := rya.Read(s, store, rya.ReadOptions{})
			if err != nil {
				return err
			}
			return rdf.Write(s, statements, "", rdf.WriteOptions{})
		},
		"rya-export-keyed": func(s beam.Scope, store string, _ []string) error {
			pairs, err := rya.ReadKeyed(s, store, rya.ReadOptions{})
			if err != nil {
				return err
			}
			return rdf.Write(s, beam.DropKey(s, pairs), "", rdf.WriteOptions{})
		},
		"rya-search-statements": func(s beam.Scope, store string, words []string) error {
			statements, err := rya.Search(s, store, rya.Text(words[0]), rya.ReadOptions{})
			if err != nil {
				return err
			}
			return rdf.Write(s, statements, "", rdf.WriteOptions{})
		},
		"rya-count-statements":   countStatements,
		"rya-seqfile-statements": copySequenceFile,
	} {
		children[name] = func(args []string) error {
			return runJob("direct", func(s beam.Scope) error { return build(s, args[0], args[1:]) })
		}
	}
}

func countStatements(s beam.Scope, store string, _ []string) error {
	statements, err := rya.Read(s, store, rya.ReadOptions{})
	if err != nil {
		return err
	}
	totals, err := rya.Count(s, statements, rya.CountOptions{By: []rya.Position{rya.Predicate}})
	if err != nil {
		return err
	}
	return files.WriteLines(s, beam.ParDo(s, totalLine, totals), "", files.WriteOptions{})
}

func totalLine(t rya.Total) string { return fmt.Sprintf("%s\t%s\t%d", t.Position, t.Term, t.Count) }

// copySequenceFile copies a file of RyaStatementWritables, a statement at a time.
func copySequenceFile(s beam.Scope, input string, _ []string) error {
	statements, err := rya.ReadSequenceFiles(s, []string{input}, files.ReadOptions{})
	if err != nil {
		return err
	}
	return rya.WriteSequenceFiles(s, statements, "copy.seq", rya.SequenceFileOptions{})
}
