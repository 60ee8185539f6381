package rya

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/syntax"
)

// aliases maps the names to which Rya copies its properties, and RyaOutputFormat's,
// to the names that users set.
var aliases = map[string]string{
	"query.auth":                      "ac.auth",
	"query.tblprefix":                 "rdf.tablePrefix",
	"RyaOutputFormat.tablePrefix":     "rdf.tablePrefix",
	"RyaOutputFormat.context":         "rdf.graph",
	"RyaOutputFormat.cv.default":      "ac.cv",
	"RyaOutputFormat.freetext.enable": "sc.use_freetext",
	"RyaOutputFormat.temporal.enable": "sc.use_temporal",
	"RyaOutputFormat.entity.enable":   "sc.use_entity",
	"RdfFileInputFormat.rdf.format":   "rdf.format",
	"sc.cloudbase.instancename":       "ac.instance",
	"sc.cloudbase.zookeepers":         "ac.zk",
	"sc.cloudbase.username":           "ac.username",
	"sc.cloudbase.password":           "ac.pwd",
	".useMockInstance":                "ac.mock",
}

func usualName(name string) string { return cmp.Or(aliases[name], name) }

const (
	useStore = "sheaf does not connect to Accumulo: remove it, and name a store with --store or -Dsheaf.store " +
		"(local:DIR or bigtable://PROJECT/INSTANCE); `sheaf rya load` reads Accumulo's exports"
	useCredentials = "sheaf has no users of its own: remove it; Bigtable takes Google's default credentials, and ac.auth gives authorizations"
	noGeo          = "sheaf has no geo index: remove it"
)

// refusals say what to use instead of a property. The value false asks for nothing.
var refusals = map[string]string{
	"ac.instance":          useStore,
	"ac.zk":                useStore,
	"ac.username":          useCredentials,
	"ac.pwd":               useCredentials,
	"ac.mock":              "remove it; the default store, local:.sheaf, needs no server",
	"ac.hdfsinput":         "remove it, and read RFiles with --store accumulo:PATH or `sheaf rya load PATH`",
	"sc.use_geo":           noGeo,
	"sc.geo.predicates":    noGeo,
	"sc.geo.numPartitions": noGeo,
}

// tuning lists how the names start of properties that cannot change a result.
var tuning = []string{
	"ac.table", "RyaOutputFormat.maxmemory", "RdfFileInputFormat.char.", "RdfFileInputFormat.statement.", "RdfFileInputFormat.timeout",
	"sc.freetext.numPartitions", "sc.cloudbase.numPartitions", "sc.freetext.querytermlimit", "mapred.", "mapreduce.", "io.sort.",
}

func hasAnyPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func concernsRya(name string) bool {
	return name == "input" || aliases[name] != "" ||
		hasAnyPrefix(strings.ToLower(name), "ac.", "rdf.", "sc.", "tbl.", "sheaf.", "ryaoutputformat.", "rdffileinputformat.")
}

// configuring is a Config while its properties are being set.
type configuring struct {
	Config
	given          map[string][2]string // by property: the name that set it, and the value
	use            [3]bool
	text, temporal Index
}

func (c *configuring) set(name, value string) (err error) {
	property := usualName(name)
	if other, ok := c.given[property]; ok && other[1] != value && refusals[property] == "" {
		return fmt.Errorf("it means the same as %s, which has another value", other[0])
	}
	if c.given == nil {
		c.given = map[string][2]string{}
	}
	c.given[property] = [2]string{name, value}
	if strings.Contains(value, "${") && refusals[property] == "" {
		return errors.New("variables are not expanded: write the value out")
	}

	switch property {
	case "sheaf.store":
		c.Store = value
	case "input":
		c.Inputs = commaList(value)
	case "rdf.format":
		c.Format, err = syntax.ParseFormat(value)
	case "rdf.tablePrefix":
		c.Read.Prefix, c.Write.Prefix = value, value
	case "rdf.tablelayout":
		c.Read.Layout, err = row.ParseLayout(value)
	case "ac.auth":
		c.Read.Auths = commaList(value)
	case "ac.ttl":
		c.Read.TTL, err = parseMilliseconds(value)
	case "ac.cv":
		c.Write.Visibility = value
	case "rdf.graph":
		c.Write.Graph = value
	case "tbl.hashprefix":
		c.Write.HashPrefix, err = parseBool(value)
	default:
		return c.setIndex(property, value)
	}
	return err
}

func (c *configuring) setIndex(property, value string) (err error) {
	switch property {
	case "sc.use_freetext":
		c.use[0], err = parseBool(value)
	case "sc.use_temporal":
		c.use[1], err = parseBool(value)
	case "sc.use_entity":
		c.use[2], err = parseBool(value)
	case "sc.freetext.predicates":
		c.text.Predicates = commaList(value)
	case "sc.temporal.predicates":
		c.temporal.Predicates = commaList(value)
	case "sc.freetext.tokenizer.class":
		class := value[strings.LastIndexByte(value, '.')+1:]
		if c.text.SimpleTokenizer = class == "SimpleTokenizer"; !c.text.SimpleTokenizer && class != "LuceneTokenizer" {
			return errors.New("the tokenizers are LuceneTokenizer and SimpleTokenizer")
		}
	case "RyaOutputFormat.coretables.enable":
		if !strings.EqualFold(value, "true") {
			return errors.New("a load always writes the core tables; `sheaf rya index` builds an index alone")
		}
	default:
		return c.setOther(property, value)
	}
	return err
}

func (c *configuring) setOther(property, value string) error {
	switch {
	case refusals[property] != "" && !strings.EqualFold(value, "false"):
		return errors.New(refusals[property])
	case refusals[property] != "" || hasAnyPrefix(property, tuning...):
		c.Notes = append(c.Notes, "property "+property+" has no effect in sheaf")
		return nil
	}
	return errors.New("sheaf does not know it; names are case-sensitive, and docs/rya.md lists them")
}

// finish adds the indexes that are switched on. As in Rya, the settings of the
// others do nothing.
func (c *configuring) finish() {
	c.text.Kind, c.temporal.Kind = FreeText, Temporal
	for i, x := range []Index{c.text, c.temporal, {Kind: Entity}} {
		if c.use[i] {
			c.Write.Indexes = append(c.Write.Indexes, x)
		} else if !x.equal(Index{Kind: x.Kind}) {
			c.Notes = append(c.Notes, fmt.Sprintf("the sc.%[1]s properties have no effect without sc.use_%[1]s=true", x.Kind))
		}
	}
}

func commaList(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseBool(value string) (bool, error) {
	if strings.EqualFold(value, "true") || strings.EqualFold(value, "false") {
		return strings.EqualFold(value, "true"), nil
	}
	return false, fmt.Errorf("%q is neither true nor false", value)
}

func parseMilliseconds(value string) (time.Duration, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n <= 0 {
		return 0, fmt.Errorf("%q is not a positive number of milliseconds", value)
	}
	return time.Duration(min(n, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}
