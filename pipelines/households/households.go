// Package households is a tour of sheaf in one job. It imports households into a
// Kiji table, gathers the people in each zip code, joins them with a CSV file of
// places, loads the result into Rya, and exports it as Turtle.
package households

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/csvfile"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/pipelines"
	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gatherers"
)

// Workers find code by name, so each type and function of a pipeline is registered.
func init() {
	csvfile.Register[place]()
	join.RegisterPair[int64, string]()
	register.Function1x2(byZipCode)
	register.Function3x0(describe)
	register.Emitter1[term.Statement]()
}

// Job names the tour's inputs and outputs.
type Job struct {
	// Households names JSON Lines files of rows such as
	// {"@id":["h1"],"info":{"zip_code":94110},"members":{"ann":"adult"}}.
	Households string
	// Places names CSV files with the columns zip_code and name.
	Places string
	// Store is the URL of the store for the Kiji table and the Rya instance. Each
	// run replaces those of the run before.
	Store string
	// Output is a path, or empty for standard output.
	Output string
	Write  files.WriteOptions
}

// Steps returns the job's three Beam runs.
func (j Job) Steps() []pipelines.Step {
	return []pipelines.Step{
		{Name: "import", Prepare: j.startAfresh, Build: j.importHouseholds},
		{Name: "load", Build: j.gatherJoinAndLoad},
		{Name: "export", Build: j.export},
	}
}

func (j Job) startAfresh(ctx context.Context) error {
	// A mistyped name is found before the last run's tables go.
	if _, err := files.Match(ctx, j.Households, j.Places); err != nil {
		return err
	}
	return dropTables(ctx, j.Store)
}

func (j Job) importHouseholds(ctx context.Context, s beam.Scope, read files.ReadOptions) error {
	households, err := ownTable(ctx, j.Store)
	if err != nil {
		return err
	}
	defer households.Close()
	return kiji.Import(s, households, []string{j.Households}, kiji.ImportOptions{ReadOptions: read})
}

func (j Job) gatherJoinAndLoad(ctx context.Context, s beam.Scope, read files.ReadOptions) error {
	households, err := kiji.Open(ctx, j.Store, Table)
	if err != nil {
		return err
	}
	defer households.Close()
	people, err := transforms.Gather(s, households, gatherers.FamilySize{}, transforms.GatherOptions{Reducer: transforms.LongSum})
	if err != nil {
		return err
	}
	places, err := csvfile.Read[place](s, []string{j.Places}, csvfile.ReadOptions{ReadOptions: read})
	if err != nil {
		return err
	}
	// A left join keeps the people whose zip code has no place.
	joined, err := join.Left[int64, string](s, people, beam.ParDo(s, byZipCode, places), join.Options{})
	if err != nil {
		return err
	}
	return rya.Write(s, j.Store, beam.ParDo(s, describe, joined), rya.WriteOptions{Prefix: RyaPrefix, Rejects: read.Rejects})
}

func (j Job) export(_ context.Context, s beam.Scope, _ files.ReadOptions) error {
	statements, err := rya.Read(s, j.Store, rya.ReadOptions{Prefix: RyaPrefix})
	if err != nil {
		return err
	}
	return rdf.Write(s, statements, j.Output, rdf.WriteOptions{
		WriteOptions: j.Write,
		Format:       cmp.Or(rdf.FormatOf(j.Output), syntax.Turtle),
		Prefixes:     map[string]string{"zip": zipCodes, "census": census},
	})
}

// A place is a row of the CSV file.
type place struct {
	ZipCode int32 `csv:"zip_code"`
	Name    string
}

func byZipCode(p place) (int32, string) { return p.ZipCode, p.Name }

const (
	zipCodes = "http://example.org/zip/"
	census   = "http://example.org/census#"
)

// describe turns a zip code's number of people, and its place's name, into RDF.
func describe(zipCode int32, joined join.Pair[int64, string], emit func(term.Statement)) {
	say := func(property string, value term.Term) {
		subject := term.IRI(fmt.Sprintf("%s%05d", zipCodes, zipCode))
		emit(term.Statement{Subject: subject, Predicate: term.IRI(census + property), Object: value})
	}
	say("people", term.Typed(strconv.FormatInt(joined.Left, 10), term.XSD+"integer"))
	if joined.HasRight {
		say("name", term.Literal(joined.Right))
	}
}
