package main

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	bt "cloud.google.com/go/bigtable"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"
	"github.com/linkedin/goavro/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/sheaf/sheaf/io/table"
)

func init() {
	children["gather-plain"] = plainGather
	children["gather-scan"] = bareScan
	children["gather-readrows"] = bareReadRows
	register.Function2x1(plainFamilySize)
	register.Function2x1(plainPageTimes)
	register.Function2x1(plainZipLine)
	register.Function2x1(plainPageLine)
	register.Emitter2[int32, int64]()
	register.Emitter2[string, int64]()
}

func storedName(name string) string { return "kiji.default.table." + name }

// plainGather is the pipeline that one would write without package transforms:
// a row an element, goavro and stats.SumPerKey. It reads with sheaf's own scan.
// Its arguments are a store and a table.
func plainGather(args []string) error {
	return runJob("direct", func(s beam.Scope) error {
		rows, err := table.Read(s, args[0], storedName(args[1]), table.ReadOptions{})
		if err != nil {
			return err
		}
		if args[1] == gatherHouseholds.name {
			textio.Write(s, "out.txt", beam.ParDo(s, plainZipLine, stats.SumPerKey(s, beam.ParDo(s, plainFamilySize, rows))))
		} else {
			textio.Write(s, "out.txt", beam.ParDo(s, plainPageLine, stats.SumPerKey(s, beam.ParDo(s, plainPageTimes, rows))))
		}
		return nil
	})
}

// schemaHashSize is the length of what precedes the Avro in a cell.
const schemaHashSize = 16

var (
	zipCodec, _   = goavro.NewCodec(`"int"`)
	visitCodec, _ = goavro.NewCodec(visitSchema)
)

func plainFamilySize(row table.Row, emit func(int32, int64)) error {
	if string(row.Cells[0].Qualifier) != "B:B" { // info:zip_code
		return nil
	}
	zip, _, err := zipCodec.NativeFromBinary(row.Cells[0].Value[schemaHashSize:])
	if err == nil {
		emit(zip.(int32), int64(len(row.Cells)-1))
	}
	return err
}

func plainPageTimes(row table.Row, emit func(string, int64)) error {
	for _, cell := range row.Cells {
		native, _, err := visitCodec.NativeFromBinary(cell.Value[schemaHashSize:])
		if err != nil {
			return err
		}
		visit := native.(map[string]any)
		emit(visit["page"].(string), visit["millis"].(int64))
	}
	return nil
}

func plainZipLine(zip int32, sum int64) string    { return fmt.Sprint(zip, "\t", sum) }
func plainPageLine(page string, sum int64) string { return fmt.Sprint(page, "\t", sum) }

// bareScan counts the cells of a table. Its arguments are a store, a table, and
// "one" or "all" for the cores to use.
func bareScan(args []string) error {
	ctx := context.Background()
	store, err := table.Open(ctx, args[0])
	if err != nil {
		return err
	}
	defer store.Close()
	ends := []table.KeySample{{}}
	if args[2] == "all" {
		if ends, err = store.SampleKeys(ctx, storedName(args[1])); err != nil {
			return err
		}
	}
	var (
		scans errgroup.Group
		cells atomic.Int64
		start []byte
	)
	cores := min(runtime.GOMAXPROCS(0), len(ends))
	for core := range cores {
		rows := table.Range{Start: start, End: ends[(core+1)*len(ends)/cores-1].Key}
		start = rows.End
		scans.Go(func() error {
			for b, err := range store.Scan(ctx, storedName(args[1]), table.Query{Ranges: []table.Range{rows}}) {
				if err != nil {
					return err
				}
				cells.Add(int64(b.NumCells()))
				b.Release()
			}
			return nil
		})
	}
	err = scans.Wait()
	fmt.Println(cells.Load())
	return err
}

// bareReadRows counts the rows of a table with Google's client alone. Its
// arguments are the emulator's address, a table, and "filtered" to ask only for
// the newest cells of family-size's columns.
func bareReadRows(args []string) error {
	ctx := context.Background()
	conn, err := grpc.NewClient(args[0], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	client, err := bt.NewClientWithConfig(ctx, "project", "instance",
		bt.ClientConfig{MetricsProvider: bt.NoopMetricsProvider{}, DisableSession: true}, option.WithGRPCConn(conn))
	if err != nil {
		return err
	}
	defer client.Close()
	var opts []bt.ReadOption
	if args[2] == "filtered" {
		columns := bt.InterleaveFilters(bt.ColumnRangeFilter("B", "B:B", "B:B\x00"), bt.ColumnRangeFilter("B", "C:", "C;"))
		opts = append(opts, bt.RowFilter(bt.ChainFilters(columns, bt.LatestNFilter(1))))
	}
	rows := 0
	err = client.Open(storedName(args[1])).ReadRows(ctx, bt.InfiniteRange(""), func(bt.Row) bool {
		rows++
		return true
	}, opts...)
	fmt.Println(rows)
	return err
}
