package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/pipelines"
)

const (
	ryaTermHelp = `A TERM is written as in N-Triples: <http://example.org/a>, _:b0, "chat"@fr or
"7"^^<http://www.w3.org/2001/XMLSchema#integer>, which may be cut to "7"^^xsd:integer.`
	ryaExportHelp = "--store accumulo:PATH reads a core table's export or RFiles instead of a store."
)

// ryaFlags holds the flags of a rya command. Rya's properties make a configuration,
// and then each flag that was given changes it.
type ryaFlags struct {
	app                *app
	cmd                *cobra.Command
	confPaths, defines []string
	changes            []func(*rya.Config)
}

// ryaFlags adds the flags of every rya command, including storeFlag and jobFlags.
func (a *app) ryaFlags(cmd *cobra.Command) *ryaFlags {
	r := &ryaFlags{app: a, cmd: cmd}
	a.storeFlag(cmd)
	a.jobFlags(cmd)
	cmd.Flags().StringArrayVarP(&r.defines, "define", "D", nil, "set one of Rya's properties, as -D`NAME=VALUE`; flags win over properties")
	cmd.Flags().StringArrayVar(&r.confPaths, "conf", nil, "take Rya's properties from Hadoop's XML in `FILE`")
	ryaFlag(r, "prefix", "the tables' names start with `PREFIX` (default: "+rya.DefaultPrefix+")", nonEmpty,
		func(c *rya.Config, prefix string) { c.Read.Prefix, c.Write.Prefix = prefix, prefix })
	return r
}

// ryaFlag adds a flag whose parsed value changes the configuration.
func ryaFlag[T any](r *ryaFlags, name, usage string, parse func(string) (T, error), set func(*rya.Config, T)) {
	r.cmd.Flags().Func(name, usage, func(text string) error {
		value, err := parse(text)
		r.changes = append(r.changes, func(c *rya.Config) { set(c, value) })
		return err
	})
}

// config returns the checked configuration, or a usage error.
func (r *ryaFlags) config() (rya.Config, error) {
	c, err := rya.LoadConfig(r.confPaths, r.defines)
	if err != nil {
		return c, usageError{err}
	}
	if r.cmd.Flag("store").Changed || c.Store == "" {
		c.Store = r.app.store
	}
	if r.cmd.Flags().Changed("auths") {
		c.Read.Auths = nil
	}
	for _, change := range r.changes {
		change(&c)
	}
	if err := cmp.Or(c.Read.Check(), c.Write.Check()); err != nil {
		return c, usageError{err}
	}
	return c, nil
}

func (r *ryaFlags) writeFlags() {
	ryaFlag(r, "hash-prefix", "start the rows of a new instance with a hash, to spread them over Bigtable's servers", strconv.ParseBool,
		func(c *rya.Config, on bool) { c.Write.HashPrefix = on })
	r.cmd.Flag("hash-prefix").NoOptDefVal = "true"
	r.cmd.Flag("hash-prefix").Value = switchValue{r.cmd.Flag("hash-prefix").Value}
	ryaFlag(r, "graph", "put the default graph's statements in the graph `IRI`", nonEmpty,
		func(c *rya.Config, iri string) { c.Write.Graph = bareIRI(iri) })
	ryaFlag(r, "visibility", "label every unlabelled statement with `EXPR`, such as '(hr|ops)&eu'", nonEmpty,
		func(c *rya.Config, expr string) { c.Write.Visibility = expr })
}

// A switchValue makes the help show a flag as one that takes no value.
type switchValue struct{ pflag.Value }

func (switchValue) Type() string { return "bool" }

func (r *ryaFlags) indexFlags() {
	// index returns the settings of an index, and switches it on.
	index := func(c *rya.Config, kind rya.IndexKind) *rya.Index {
		i := slices.IndexFunc(c.Write.Indexes, func(x rya.Index) bool { return x.Kind == kind })
		if i < 0 {
			i, c.Write.Indexes = len(c.Write.Indexes), append(c.Write.Indexes, rya.Index{Kind: kind})
		}
		return &c.Write.Indexes[i]
	}
	ryaFlag(r, "index", "keep the indexes in `LIST`: freetext, temporal, entity", parseList, func(c *rya.Config, kinds []string) {
		for _, kind := range kinds {
			index(c, rya.IndexKind(keyword(kind)))
		}
	})
	for _, kind := range []rya.IndexKind{rya.FreeText, rya.Temporal, rya.Entity} {
		ryaFlag(r, string(kind)+"-predicates", "keep the "+string(kind)+" index, only for the IRIs in `LIST`", parseList,
			func(c *rya.Config, iris []string) {
				x := index(c, kind)
				for _, iri := range iris {
					x.Predicates = append(x.Predicates, bareIRI(iri))
				}
			})
	}
	isSimple := func(name string) (bool, error) {
		if name = keyword(name); name != "simple" && name != "standard" {
			return false, errors.New("use standard or simple")
		}
		return name == "simple", nil
	}
	ryaFlag(r, "tokenizer", "keep the freetext index, with words split by `NAME`: standard, or simple for white space only", isSimple,
		func(c *rya.Config, simple bool) { index(c, rya.FreeText).SimpleTokenizer = simple })
}

func (r *ryaFlags) layoutFlag(usage string) {
	ryaFlag(r, "layout", usage, nonEmpty, func(c *rya.Config, name string) { c.Read.Layout = rya.Layout(keyword(name)) })
}

func (r *ryaFlags) authsFlag() {
	ryaFlag(r, "auths", "read with the authorizations in `LIST`, such as hr,eu (default: none)", parseList,
		func(c *rya.Config, auths []string) { c.Read.Auths = append(c.Read.Auths, auths...) })
}

// selectionFlags are for a command that reads statements. They include rejectFlags.
func (r *ryaFlags) selectionFlags() {
	r.authsFlag()
	r.app.rejectFlags(r.cmd)
	for name, condition := range map[string]func(*rya.Pattern) (*term.Term, *rya.Range){
		"subject":   func(p *rya.Pattern) (*term.Term, *rya.Range) { return &p.Subject, &p.Subjects },
		"predicate": func(p *rya.Pattern) (*term.Term, *rya.Range) { return &p.Predicate, &p.Predicates },
		"object":    func(p *rya.Pattern) (*term.Term, *rya.Range) { return &p.Object, &p.Objects },
	} {
		for suffix, relation := range map[string]string{"": "is", "-min": "is at least", "-max": "is at most"} {
			ryaFlag(r, name+suffix, "keep the statements whose "+name+" "+relation+" `TERM`", once(parseTerm), func(c *rya.Config, t term.Term) {
				exact, within := condition(&c.Read.Pattern)
				*map[string]*term.Term{"": exact, "-min": &within.From, "-max": &within.To}[suffix] = t
			})
		}
	}
	parseGraph := func(text string) (term.Term, error) {
		if keyword(text) == "default" {
			return term.Term{}, nil
		}
		return parseTerm(text)
	}
	ryaFlag(r, "graph", "keep the statements in the graph `TERM`, or in 'default'; may be repeated", parseGraph,
		func(c *rya.Config, graph term.Term) { c.Read.Graphs = append(c.Read.Graphs, graph) })
	ryaFlag(r, "ttl", "keep the statements that are younger than `DURATION`, such as 12h or 30d", parseTTL,
		func(c *rya.Config, ttl time.Duration) { c.Read.TTL = ttl })
}

// tableFlags are selectionFlags for a command that reads a core table.
func (r *ryaFlags) tableFlags() {
	r.selectionFlags()
	r.layoutFlag("read the table `LAYOUT`: spo, po or osp (default: the one that suits the pattern)")
}

// exportFlags adds the output flags, and returns the command's job.
func (r *ryaFlags) exportFlags() func(*rya.Query) error {
	out, to := r.app.rdfOutputFlags(r.cmd), new(formatOrSequenceFile)
	flag := r.cmd.Flag("to")
	to.Value, flag.Value = flag.Value, to
	flag.Usage = strings.Replace(flag.Usage, " or jsonld", ", jsonld or seqfile", 1)
	return func(query *rya.Query) error {
		config, err := r.config()
		if err != nil {
			return err
		}
		if query != nil {
			config.Read.Layout = "" // a shared configuration file may set it
		}
		_, err = r.run(config, func(s beam.Scope) error {
			config.Read.Rejects = r.app.rejects
			return pipelines.RyaExport{
				Source: config.Store, Read: config.Read, Query: query, Output: r.app.output, Write: out.options(), SequenceFile: to.sequenceFile,
			}.Build(s)
		})
		return err
	}
}

// A formatOrSequenceFile is the flag --to, with one more value.
type formatOrSequenceFile struct {
	pflag.Value
	sequenceFile bool
}

func (f *formatOrSequenceFile) Set(name string) error {
	if f.sequenceFile = slices.Contains([]string{"seq", "seqfile", "sequencefile"}, keyword(name)); f.sequenceFile {
		return nil
	}
	return f.Value.Set(name)
}

// parseTTL also takes whole days.
func parseTTL(text string) (time.Duration, error) {
	if count, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	ttl, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("write a duration such as 90m, 12h or 30d")
	}
	return ttl, nil
}

var xsdDatatype = regexp.MustCompile(`"\^\^xsd:(\w+)\s*$`)

// parseTerm also takes a URL or a URN without its angle brackets, and xsd: in a
// datatype. Other bare text is refused: foaf:name as an IRI, or 7 as a number of
// one type, would quietly miss statements.
func parseTerm(text string) (term.Term, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return term.Term{}, fmt.Errorf(`give the number its datatype, as in '"%[1]s"^^xsd:integer' or '"%[1]s"^^xsd:decimal'`, text)
	}
	text = xsdDatatype.ReplaceAllString(text, `"^^<http://www.w3.org/2001/XMLSchema#$1>`)
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	if !strings.ContainsAny(scheme, `<"_`) && (scheme == "urn" || strings.HasPrefix(rest, "//")) {
		text = "<" + scheme + ":" + rest + ">"
	}
	return term.Parse(text)
}

// once refuses a second value, which would otherwise replace the first unseen.
func once[T any](parse func(string) (T, error)) func(string) (T, error) {
	given := false
	return func(text string) (value T, err error) {
		if given {
			return value, errors.New("the flag may be given only once")
		}
		given = true
		return parse(text)
	}
}

// nonEmpty guards against an unset shell variable, which would otherwise store
// statements without their label.
func nonEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("the value is empty")
	}
	return text, nil
}

func parseList(text string) (items []string, _ error) {
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func bareIRI(text string) string { return strings.TrimSuffix(strings.TrimPrefix(text, "<"), ">") }

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
