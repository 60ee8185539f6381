package table_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func copying(from, to string, opts table.CopyOptions) func(beam.Scope) error {
	return func(s beam.Scope) error { return table.Copy(s, from, to, opts) }
}

func tablesOf(t *testing.T, url string) []string {
	names, err := tabletest.Open(t, url).Tables(t.Context())
	must(t, err)
	return names
}

func TestCopyThereAndBack(t *testing.T) {
	from := tabletest.Local(t)
	source := create(t, from, plain)
	fill(t, source, 500, 10)
	wide := table.Schema{Name: "wide", Families: []table.Family{{Name: "a", MaxVersions: 2}, {Name: "b"}, {Name: "c", TTL: time.Hour}}}
	m := &table.Mutations{Table: "wide"}
	for i := range 25_000 {
		m.Put([]byte("r"), "b", rowKey(i/700), int64(i), rowKey(i))
	}
	for _, timestamp := range []int64{1, 2, table.MaxTimestamp} {
		m.Put([]byte("r"), "a", nil, timestamp, nil)
		m.Put([]byte("r"), "c", nil, timestamp, nil)
	}
	must(t, source.CreateTable(t.Context(), wide), source.Apply(t.Context(), m), source.CreateTable(t.Context(), table.Schema{Name: "bare"}))

	testkit.OnRunners(t, func(t *testing.T, runner string) {
		cloud, back := tabletest.Bigtable(t), tabletest.Local(t)
		for _, hop := range [][2]string{{from, cloud}, {cloud, back}} {
			result := testkit.Run(t, runner, copying(hop[0], hop[1], table.CopyOptions{}))
			same(t, "rows read, cells read and cells written", []int64{501, 26_003, 26_003},
				[]int64{result.Counter("ROWS_READ"), result.Counter("CELLS_READ"), result.Counter("CELLS_WRITTEN")})
		}
		same(t, "tables", []string{"bare", "t", "wide"}, tablesOf(t, back))
		dest := tabletest.Open(t, back)
		schema, err := dest.Schema(t.Context(), "wide")
		must(t, err)
		same(t, "schema", wide, schema)
		for _, name := range []string{"t", "wide"} {
			sameRows(t, tabletest.Rows(t, source, name, table.Query{}), tabletest.Rows(t, dest, name, table.Query{}))
		}
	})
}

func TestCopyRefusals(t *testing.T) {
	from, to := tabletest.Local(t), tabletest.Local(t)
	source, dest := create(t, from, plain), create(t, to, plain)
	rows := fill(t, source, 5, 1)
	fill(t, dest, 3, 1)
	try := func(to string, opts table.CopyOptions) error {
		_, err := testkit.Try(t, "direct", copying(from, to, opts))
		return err
	}
	fails(t, try(from+"/.", table.CopyOptions{Merge: true}), nil, "both the source and the destination")
	fails(t, try(to, table.CopyOptions{Tables: []string{"t", "u*"}}), table.ErrNotFound, "(tables: t)")
	fails(t, try(to, table.CopyOptions{}), table.ErrExists, "has cells")
	must(t, try(to, table.CopyOptions{Merge: true, Tables: []string{"t", "?"}}))
	sameRows(t, rows, tabletest.Rows(t, dest, "t", table.Query{}))
	must(t, dest.SetFamily(t.Context(), "t", table.Family{Name: "f", MaxVersions: 1}))
	fails(t, try(to, table.CopyOptions{Merge: true}), nil, "another max versions or TTL")
}

func TestFailedCopyIsMarkedAndCanBeRunAgain(t *testing.T) {
	var writes atomic.Int64
	from, to := tabletest.Local(t), tabletest.Bigtable(t, grpc.StreamInterceptor(
		func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			if info.FullMethod == "/google.bigtable.v2.Bigtable/MutateRows" && writes.Add(1) == 3 {
				return status.Error(codes.PermissionDenied, "not now")
			}
			return handler(server, stream)
		}))
	rows := fill(t, create(t, from, plain), 3000, 1000)
	_, err := testkit.Try(t, "direct", copying(from, to, table.CopyOptions{}))
	fails(t, err, nil, "not now (PermissionDenied)")
	same(t, "tables", []string{"sheaf.unfinished-copies", "t"}, tablesOf(t, to))
	testkit.Run(t, "direct", copying(from, to, table.CopyOptions{}))
	same(t, "tables", []string{"t"}, tablesOf(t, to))
	sameRows(t, rows, tabletest.Rows(t, tabletest.Open(t, to), "t", table.Query{}))
}
