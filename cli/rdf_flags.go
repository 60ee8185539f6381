package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// rdfInput holds the flags of a command that reads RDF files.
type rdfInput struct {
	app  *app
	opts rdf.ReadOptions
}

// rdfInputFlags includes inputFlags.
func (a *app) rdfInputFlags(cmd *cobra.Command) *rdfInput {
	in := &rdfInput{app: a, opts: rdf.ReadOptions{Contexts: map[string][]byte{}}}
	a.inputFlags(cmd)
	f := cmd.Flags()
	f.Func("from", "read `FORMAT`: ntriples, nquads, turtle, trig, rdfxml, jsonld, trix, rdfjson or n3 (default: by each file's extension)",
		func(name string) (err error) {
			in.opts.Format, err = syntax.ParseFormat(name)
			return err
		})
	f.Func("base", "resolve relative IRIs against `IRI` (default: each file's location)", func(iri string) error {
		in.opts.Base = iri
		base := term.IRI(iri)
		return term.Statement{Subject: base, Predicate: base, Object: base}.Validate()
	})
	f.Func("context", "take a JSON-LD context from a file, given as `URL=FILE`; may be repeated", in.addContext)
	f.BoolVar(&in.opts.Lenient, "lenient", false, "accept RDF/XML that repeats an rdf:ID")
	return in
}

func (in *rdfInput) addContext(mapping string) error {
	i := strings.LastIndexByte(mapping, '=') // a URL may hold one too
	if i <= 0 {
		return errors.New("write it as URL=FILE")
	}
	matched, err := files.Match(context.Background(), mapping[i+1:])
	if err != nil {
		return err
	} else if len(matched) > 1 {
		return errors.New("a context is one file")
	}
	text, err := files.OpenText(context.Background(), matched[0])
	if err != nil {
		return err
	}
	defer text.Close()
	in.opts.Contexts[mapping[:i]], err = io.ReadAll(text)
	return err
}

// options is valid only while run is building a job.
func (in *rdfInput) options() rdf.ReadOptions {
	in.opts.ReadOptions = in.app.readOptions()
	return in.opts
}

// rdfOutput holds the flags of a command that writes RDF to app.output.
type rdfOutput struct {
	app  *app
	opts rdf.WriteOptions
}

// rdfOutputFlags includes outputFlags.
func (a *app) rdfOutputFlags(cmd *cobra.Command) *rdfOutput {
	out := &rdfOutput{app: a, opts: rdf.WriteOptions{Prefixes: map[string]string{}}}
	a.outputFlags(cmd)
	f := cmd.Flags()
	f.Func("to", "write `FORMAT`: ntriples, nquads, turtle, trig, rdfxml or jsonld (default: by the output's extension, else nquads)",
		func(name string) error {
			out.opts.Format = syntax.Format(name)
			_, err := syntax.NewWriter(io.Discard, out.opts.Format, syntax.WriteOptions{})
			return err
		})
	f.Func("namespace", "abbreviate IRIs in Turtle and TriG, given as `PREFIX=IRI`; may be repeated", func(mapping string) error {
		prefix, namespace, ok := strings.Cut(mapping, "=")
		if !ok {
			return errors.New("write it as PREFIX=IRI")
		}
		out.opts.Prefixes[strings.TrimSuffix(prefix, ":")] = namespace
		_, err := syntax.NewWriter(io.Discard, syntax.Turtle, syntax.WriteOptions{Prefixes: out.opts.Prefixes})
		return err
	})
	f.BoolVar(&out.opts.Canonical, "canonical", false, "write canonical N-Triples or N-Quads, with language tags in lower case")
	return out
}

func (out *rdfOutput) options() rdf.WriteOptions {
	out.opts.WriteOptions = out.app.writeOptions()
	return out.opts
}
