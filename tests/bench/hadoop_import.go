package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
	"github.com/sheaf/sheaf/io/files/accumulo"
)

func init() {
	register.Function1x0(tallyCells)
	children["rfile-read"] = readRFiles
	cases = append(cases,
		benchCase{"hadoop/table-import/narrow", func(e *env) ([]contender, error) { return prepareImport(e, 1_000_000, 4) }},
		benchCase{"hadoop/table-import/wide", func(e *env) ([]contender, error) { return prepareImport(e, 200, 20_000) }},
		benchCase{"hadoop/rfile-read/gz", prepareRFiles})
}

func prepareImport(e *env, rows, width int) ([]contender, error) {
	path, err := e.input(fmt.Sprintf("hadoop-hbase-%d.seq", width), func(out *bufio.Writer, random *rand.Rand) {
		err := hbasetest.Write(out, func(yield func([]hbasetest.Cell) bool) {
			cells := make([]hbasetest.Cell, width)
			for i := range e.size(rows) {
				row := fmt.Appendf(nil, "user%012d", i)
				for j := range cells {
					cells[j] = hbasetest.Cell{
						Row: row, Family: []byte("B"), Qualifier: fmt.Appendf(nil, "C:%05d", j), Kind: hbasetest.Put,
						Timestamp: 1_400_000_000_000 + random.Int64N(1e9), Value: fmt.Append(nil, random.Uint64()),
					}
				}
				if !yield(cells) {
					return
				}
			}
		})
		if err != nil {
			log.Fatal("writing the HBase export: ", err)
		}
	})
	return []contender{
		{name: "sheaf", command: e.sheaf("table", "import", "--store", "local:store", "--table", "users", path)},
		{name: "cp", command: []string{"cp", "--reflink=never", path, "copy"}},
	}, err
}

// prepareRFiles has Accumulo write three files with interleaved rows, and scan them as the peer.
func prepareRFiles(e *env) ([]contender, error) {
	peer := hadoopPeer(e, "Accumulo 2.1.3", hadoopBench)
	if peer.missing != nil {
		return nil, fmt.Errorf("only Accumulo can write the input: %w", peer.missing)
	}
	dir, err := e.cached("hadoop-rfiles", func(dir string) error {
		if err := errors.Join(peer.before(), os.Mkdir(dir, 0o777)); err != nil {
			return err
		}
		return setUp(dir, append(peer.command, "rfile-write", dir, fmt.Sprint(e.size(6_000_000)))...)
	})
	paths, _ := filepath.Glob(filepath.Join(dir, "*.rf"))
	peer.command = append(append(peer.command, "rfile-read"), paths...)
	peer.stdout, peer.result = "sum", e.lines("sum")
	return []contender{{name: "sheaf", command: e.child("rfile-read", dir), stdout: "sum", result: e.lines("sum")}, peer}, err
}

func tallyCells(b accumulo.Batch) {
	var sum int64
	for c := range b.All() {
		sum += c.Timestamp + int64(len(c.Row))
	}
	hadoopSum.Add(sum)
}

func readRFiles(args []string) error {
	defer func() { fmt.Println(hadoopSum.Load()) }()
	return runJob("direct", func(s beam.Scope) error {
		table, err := accumulo.Open(context.Background(), args...)
		if err != nil {
			return err
		}
		batches, err := accumulo.ReadBatches(s, table, accumulo.ReadOptions{})
		if err == nil {
			beam.ParDo0(s, tallyCells, batches)
		}
		return err
	})
}
