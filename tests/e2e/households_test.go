package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

// generateHouseholds returns the tour's two inputs, and its answer as N-Triples,
// worked out without Beam.
func generateHouseholds(n int) (households, places, answer string) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	var rows, csv, triples strings.Builder
	people := map[int]int{}
	for id := range n {
		members := make([]string, 1+random.IntN(6))
		for i := range members {
			members[i] = fmt.Sprintf(`"p%d":"adult"`, i)
		}
		info := ""
		if zip := random.IntN(min(n/3, 40_000)); random.IntN(20) > 0 {
			info = fmt.Sprintf(`"info":{"zip_code":%d},`, zip)
			people[zip] += len(members)
		}
		fmt.Fprintf(&rows, `{"@id":["h%d"],%s"members":{%s}}`+"\n", id, info, strings.Join(members, ","))
	}
	csv.WriteString("name,zip_code\n\"No one's, home\",99999\n")
	for zip, count := range people {
		subject := fmt.Sprintf("<http://example.org/zip/%05d> <http://example.org/census#", zip)
		fmt.Fprintf(&triples, "%speople> \"%d\"^^<http://www.w3.org/2001/XMLSchema#integer> .\n", subject, count)
		if zip%7 != 0 {
			fmt.Fprintf(&csv, "\"Place, %d\",%05d\n", zip, zip)
			fmt.Fprintf(&triples, "%sname> \"Place, %d\" .\n", subject, zip)
		}
	}
	return rows.String(), csv.String(), triples.String()
}

// SHEAF_TEST_HOUSEHOLDS sets the number of households, which is small by default.
func TestHouseholdsAgreeWithAPlainCount(t *testing.T) {
	n, err := strconv.Atoi(os.Getenv("SHEAF_TEST_HOUSEHOLDS"))
	if err != nil {
		n = 5000
	}
	households, places, answer := generateHouseholds(n)
	tabletest.Run(t, func(t *testing.T, store string) {
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			sh := newShell(t)
			sh.write("h.jsonl", households)
			sh.write("p.csv", places)
			// Nothing of the sample may be left in the second run's answer.
			sh.ok("run", "households", "--store", store)
			sh.ok("run", "households", "--store", store, "--runner", runner, "--households", "h.jsonl", "--places", "p.csv", "-o", "out.ttl")
			if diff := cmp.Diff(sortedLines(answer), sh.ok("rdf", "convert", "out.ttl").lines()); diff != "" {
				t.Errorf("(-want +got):\n%.2000s", diff)
			}
		})
	})
}

func TestHouseholdsSampleRunsTwice(t *testing.T) {
	sh := newShell(t)
	first := sh.ok("run", "households", "--report", "report.json")
	if !strings.Contains(first.stdout, "zip:94110") || !strings.Contains(first.stdout, "census:people 6") {
		t.Errorf("printed:\n%s", first.stdout)
	}
	if !strings.Contains(first.stderr, "MISSING_ZIP_CODE") || !strings.Contains(sh.read("report.json"), `"MISSING_ZIP_CODE": 1`) {
		t.Errorf("summary:\n%s\nreport:\n%s", first.stderr, sh.read("report.json"))
	}
	if second := sh.ok("run", "households"); second.stdout != first.stdout {
		t.Errorf("the second run printed:\n%s", second.stdout)
	}
	if listed := sh.ok("run").stdout; !strings.Contains(listed, "households") {
		t.Errorf("'sheaf run' printed:\n%s", listed)
	}
}

func TestHouseholdsLeaveOtherDataAlone(t *testing.T) {
	sh := newShell(t)
	sh.write("places.csv", "zip_code,name\n")
	sh.fails(1, "places.csv is an input", "run", "households", "--places", "places.csv", "-o", "places.csv", "--overwrite")
	sh.fails(1, "places.csv is an input", "run", "households", "--places", "places.csv", "--report", "places.csv")

	sh = newShell(t)
	sh.write("mine.nt", "<a:s> <a:p> <a:o> .\n")
	sh.ok("rya", "load", "--prefix", "households_", "mine.nt")
	sh.fails(1, "did not make", "run", "households")
	if got := sh.ok("rya", "export", "--prefix", "households_").stdout; got != sh.read("mine.nt") {
		t.Errorf("the user's instance now holds %q", got)
	}
}

func TestGraphOutDrawsEveryStepAndRunsNone(t *testing.T) {
	sh := newShell(t)
	o := sh.ok("run", "households", "--graph-out", "job.dot")
	if graphs := strings.Count(sh.read("job.dot"), "digraph "); graphs != 3 || o.stdout != "" {
		t.Errorf("drew %d graphs, and printed %q", graphs, o.stdout)
	}
	tour := sh.ok("run", "households").stdout
	sh.ok("run", "households", "--graph-out", "job.dot")
	rows, statements := sh.ok("kiji", "scan", "default/households").lines(), sh.ok("rya", "export", "--prefix", "households_").lines()
	if len(rows) != 8 || len(statements) != strings.Count(tour, " census:")-1 {
		t.Errorf("drawing the job left %d rows and %d statements", len(rows), len(statements))
	}
}
