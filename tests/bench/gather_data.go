package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// A gatherTable is a generated Kiji table, named default/NAME.
type gatherTable struct {
	name     string
	families string
	row      func(w *bufio.Writer, random *rand.Rand)
}

const gatherZipCodes = 40_000

// gatherHouseholds has a zip code and one to six members in a row.
var gatherHouseholds = gatherTable{
	name: "households",
	families: `{name: "info", columns: [{name: "zip_code", column_schema: {type: "INLINE", value: '"int"'}}]},
		{name: "members", map_schema: {type: "INLINE", value: '"string"'}}`,
	row: func(w *bufio.Writer, random *rand.Rand) {
		if random.IntN(50) > 0 {
			fmt.Fprintf(w, `"info":{"zip_code":%d},`, 10_000+2*random.IntN(1+random.IntN(gatherZipCodes)))
		}
		fmt.Fprintf(w, `"members":{"head%d":"adult"`, random.IntN(1000))
		for i := range random.IntN(1 + random.IntN(7)) {
			fmt.Fprintf(w, `,"m%d-%d":"child"`, i, random.IntN(1000))
		}
		fmt.Fprint(w, "}")
	},
}

const visitSchema = `{"type":"record","name":"Visit","fields":[{"name":"page","type":"string"},` +
	`{"name":"millis","type":"long"},{"name":"score","type":"double"},{"name":"referrer","type":["null","string"]}]}`

// gatherVisits has 200 record cells in a row.
var gatherVisits = gatherTable{
	name:     "visits",
	families: `{name: "visits", map_schema: {type: "INLINE", value: '` + visitSchema + `'}}`,
	row: func(w *bufio.Writer, random *rand.Rand) {
		before := `"visits":{`
		for i := range 200 {
			referrer := []string{"null", `"search"`, `"mail"`}[random.IntN(3)]
			fmt.Fprintf(w, `%s"v%03d":{"page":"/articles/%d","millis":%d,"score":%.2f,"referrer":%s}`,
				before, i, random.IntN(1+random.IntN(20_000)), random.IntN(100_000), random.Float64(), referrer)
			before = ","
		}
		fmt.Fprint(w, "}")
	},
}

// local returns the URL of a local store that holds the table, with so many rows.
func (g gatherTable) local(e *env, rows int) (string, error) {
	path, err := e.cached(fmt.Sprintf("gather-%s-%d", g.name, rows), func(path string) error { return g.load(e, "local:"+path, rows) })
	return "local:" + path, err
}

func (g gatherTable) load(e *env, url string, rows int) error {
	lines, err := e.input(fmt.Sprintf("gather-%s-%d.jsonl", g.name, rows), func(w *bufio.Writer, random *rand.Rand) {
		for i := range rows {
			fmt.Fprintf(w, `{"@id":["r%d"],`, i)
			g.row(w, random)
			fmt.Fprint(w, "}\n")
		}
	})
	if err != nil {
		return err
	}
	desc, err := layout.Parse(g.name, fmt.Appendf(nil, `{name: %q, version: "layout-1.3",
		keys_format: {encoding: "FORMATTED", components: [{name: "id", type: "STRING"}]},
		locality_groups: [{name: "default", in_memory: false, max_versions: 1, ttl_seconds: 2147483647,
			compression_type: "NONE", families: [%s]}]}`, g.name, g.families))
	if err != nil {
		return err
	}
	t, err := kiji.Create(context.Background(), url, "default/"+g.name, desc)
	if err != nil {
		return err
	}
	return errors.Join(runJob("direct", func(s beam.Scope) error {
		return kiji.Import(s, t, []string{lines}, kiji.ImportOptions{})
	}), t.Close())
}
