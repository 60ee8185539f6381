package main

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"math/rand/v2"

	"cloud.google.com/go/bigtable/bttest"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"google.golang.org/grpc"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	_ "github.com/sheaf/sheaf/io/table/bigtable" // the emulator
	_ "github.com/sheaf/sheaf/io/table/local"
	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gatherers"
)

const usualHouseholds = 2_000_000

func init() {
	transforms.RegisterGatherer("page-times", &pageTimes{})
	transforms.RegisterGatherer("town-sizes", &townSizes{})
	transforms.RegisterReducer("add-sizes", addSizes{})
	register.Function2x1(zipLines)
	children["gather"] = gatherChild
	cases = append(cases,
		benchCase{"gather/command/households", gatherSumCase(usualHouseholds, 3, 0.6)},
		benchCase{"gather/command/tiny", gatherSumCase(10, 0, 0)},
		benchCase{"gather/command/emulator", gatherEmulatorCase},
		benchCase{"gather/command/seq-unreduced", gatherOutputCase("--gatherer=family-size", "--output=format=seq file=out nsplits=1")},
		benchCase{"gather/command/sorted-text", gatherOutputCase("--gatherer=map-type-delimited-file",
			"-Dkiji.export.map.family=members", "--reducer=identity", "--output=format=text file=out nsplits=4")},
		benchCase{"gather/command/tour", tourCase},
		benchCase{"gather/library/wide-records", gatherLibraryCase(gatherVisits, 40_000, "wide")},
		benchCase{"gather/library/plain-form", gatherLibraryCase(gatherHouseholds, usualHouseholds, "plain")},
		benchCase{"gather/library/batch-form", gatherLibraryCase(gatherHouseholds, usualHouseholds, "batch")},
		benchCase{"gather/library/own-reducer", gatherLibraryCase(gatherHouseholds, usualHouseholds, "reducer")},
		benchCase{"gather/library/text-store", gatherLibraryCase(gatherHouseholds, usualHouseholds, "store")},
	)
}

// gatherPeers returns the plain pipeline and the bare scans, with their targets.
func gatherPeers(e *env, url, name string, plain, scan float64) []contender {
	return []contender{
		{name: "plain Beam", command: e.child("gather-plain", url, name), target: plain, result: e.lines("out.txt")},
		{name: "bare scan, one core", command: e.child("gather-scan", url, name, "one"), target: scan},
		{name: "bare scan, all cores", command: e.child("gather-scan", url, name, "all"), target: scan},
	}
}

func gatherSum(e *env, url string) contender {
	return contender{name: "sheaf", result: e.lines("out/part-*"), command: e.sheaf("gather", "--store", url,
		"--gatherer=family-size", "--reducer=long-sum", "--input=default/households", "--output=format=text file=out nsplits=1")}
}

func gatherSumCase(rows int, plain, scan float64) func(*env) ([]contender, error) {
	return func(e *env) ([]contender, error) {
		url, err := gatherHouseholds.local(e, e.size(rows))
		return append([]contender{gatherSum(e, url)}, gatherPeers(e, url, gatherHouseholds.name, plain, scan)...), err
	}
}

func gatherOutputCase(flags ...string) func(*env) ([]contender, error) {
	return func(e *env) ([]contender, error) {
		url, err := gatherHouseholds.local(e, e.size(usualHouseholds))
		sheaf := contender{name: "sheaf", command: append(e.sheaf("gather", "--store", url, "--input=default/households"), flags...)}
		return append([]contender{sheaf}, gatherPeers(e, url, gatherHouseholds.name, 0, 0)[1:]...), err
	}
}

// gatherEmulatorCase leaves its emulator running in this process.
func gatherEmulatorCase(e *env) ([]contender, error) {
	server, err := bttest.NewServer("127.0.0.1:0", grpc.MaxRecvMsgSize(256<<20), grpc.MaxSendMsgSize(256<<20))
	if err != nil {
		return nil, err
	}
	url := "bigtable://project/instance?emulator=" + server.Addr
	return []contender{
		gatherSum(e, url),
		{name: "bare ReadRows, same columns", command: e.child("gather-readrows", server.Addr, gatherHouseholds.name, "filtered"), target: 0.9},
		{name: "bare ReadRows, no filter", command: e.child("gather-readrows", server.Addr, gatherHouseholds.name, "whole"), target: 0.9},
	}, gatherHouseholds.load(e, url, e.size(usualHouseholds/8))
}

// tourCase sets the tour beside the import that it starts with.
func tourCase(e *env) ([]contender, error) {
	input, err := kijiNarrow.input(e)
	load := kijiNarrow.filling(e, "its import alone", 0, e.sheaf("kiji", "import", "--store", kijiWorkDir, "--table", kijiBenchURI, input))
	load.result = nil
	return []contender{
		{name: "sheaf", command: e.sheaf("run", "households", "--store", kijiWorkDir, "--households", input), stdout: "out.ttl"},
		load,
	}, err
}

func gatherLibraryCase(g gatherTable, rows int, job string) func(*env) ([]contender, error) {
	return func(e *env) ([]contender, error) {
		url, err := g.local(e, e.size(rows))
		if err != nil {
			return nil, err
		}
		towns, err := e.input("gather-towns.tsv", func(w *bufio.Writer, random *rand.Rand) {
			for zip := range 100_000 {
				fmt.Fprintf(w, "%d\tTown %d\n", zip, random.IntN(10_000))
			}
		})
		sheaf := contender{name: "sheaf", command: e.child("gather", url, g.name, job, towns), result: e.lines("out.txt")}
		peers := gatherPeers(e, url, g.name, 3, 0.6)
		if job == "store" { // The plain pipeline does another job.
			peers = peers[1:]
		}
		return append([]contender{sheaf}, peers...), err
	}
}

// gatherChild's arguments are a store, a table, a job and a file of towns.
func gatherChild(args []string) error {
	t, err := kiji.Open(context.Background(), args[0], "default/"+args[1])
	if err != nil {
		return err
	}
	defer t.Close()
	to, opts := transforms.FileOutput{Path: "out.txt"}, transforms.GatherOptions{Reducer: transforms.LongSum}
	return runJob("direct", func(s beam.Scope) error {
		switch args[2] {
		case "wide":
			return transforms.GatherTo(s, t, &pageTimes{}, to, opts)
		case "reducer":
			opts.Combiner, opts.Reducer = transforms.ReduceWith(addSizes{}), transforms.ReduceWith(addSizes{})
			return transforms.GatherTo(s, t, gatherers.FamilySize{}, to, opts)
		case "batch":
			sums, err := transforms.GatherBatches(s, t, gatherers.FamilySize{}, opts)
			if err != nil {
				return err
			}
			return files.WriteLines(s, beam.ParDo(s, zipLines, sums), to.Path, files.WriteOptions{})
		case "store":
			opts.Stores = map[string]transforms.StoreSource{"Towns": transforms.TextStore{Paths: args[3:]}}
			return transforms.GatherTo(s, t, &townSizes{}, to, opts)
		}
		sums, err := transforms.Gather(s, t, gatherers.FamilySize{}, opts)
		if err != nil {
			return err
		}
		return files.WriteLines(s, beam.ParDo(s, plainZipLine, sums), to.Path, files.WriteOptions{})
	})
}

func zipLines(b transforms.Batch, emit func(string)) error {
	sums, err := transforms.Pairs[int32, int64](b)
	for _, sum := range sums {
		emit(plainZipLine(sum.Key, sum.Value))
	}
	return err
}

// addSizes is int-sum as a user would write it.
type addSizes struct{}

func (addSizes) Reduce(zip int32, sizes iter.Seq[int32], out *transforms.Context[int32, int32]) error {
	var sum int32
	for size := range sizes {
		sum += size
	}
	out.Emit(zip, sum)
	return nil
}

// pageTimes emits the page and duration of each visit.
type pageTimes struct {
	visit struct {
		Page   string `avro:"page"`
		Millis int64  `avro:"millis"`
	}
}

func (*pageTimes) DataRequest() kiji.DataRequest { return kiji.Request("visits") }

func (g *pageTimes) Gather(row kiji.Row, out *transforms.Context[string, int64]) error {
	for cell := range row.Family("visits").Cells() {
		if err := cell.Decode(&g.visit); err != nil {
			return err
		}
		out.Emit(g.visit.Page, g.visit.Millis)
	}
	return nil
}

// townSizes is family-size by town.
type townSizes struct {
	Towns transforms.Store[int64, string]
}

func (*townSizes) DataRequest() kiji.DataRequest { return gatherers.FamilySize{}.DataRequest() }

func (g *townSizes) Gather(row kiji.Row, out *transforms.Context[string, int64]) error {
	cell := row.Cell("info", "zip_code")
	if !cell.Exists() {
		return nil
	}
	zip, err := cell.Int()
	if town, ok := g.Towns.Get(zip); ok {
		out.Emit(town, int64(row.Family("members").Len()))
	}
	return err
}
