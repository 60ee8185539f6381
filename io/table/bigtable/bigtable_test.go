package bigtable_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	"cloud.google.com/go/bigtable/apiv2/bigtablepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var schema = table.Schema{Name: "t", Families: []table.Family{{Name: "f"}}}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func create(t *testing.T, url string) *table.Store {
	store := tabletest.Open(t, url)
	must(t, store.CreateTable(t.Context(), schema))
	return store
}

// puts returns rows of the given shape, and the batch that writes them.
func puts(rows, cells, valueSize int) (want []table.Row, m *table.Mutations) {
	m = &table.Mutations{Table: "t"}
	for r := range rows {
		row := table.Row{Key: fmt.Appendf(nil, "row%06d", r)}
		for c := range cells {
			cell := table.Cell{Family: "f", Qualifier: fmt.Appendf(nil, "%06d", c), Timestamp: 7, Value: make([]byte, valueSize)}
			row.Cells = append(row.Cells, cell)
			m.Put(row.Key, cell.Family, cell.Qualifier, cell.Timestamp, cell.Value)
		}
		want = append(want, row)
	}
	return want, m
}

func TestFaultsChangeNothing(t *testing.T) {
	for name, faults := range map[string]*tabletest.Faults{
		"streams cut in mid-row": {CutRow: 0.1},
		"rows fail":              {FailEntry: 0.2},
		"rows are throttled":     {FailEntry: 0.2, EntryError: codes.ResourceExhausted},
		"calls are throttled":    {Throttle: 0.5},
		"replies are lost":       {LoseReply: 0.5},
		"all at once":            {CutRow: 0.1, FailEntry: 0.1, Throttle: 0.3, LoseReply: 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := create(t, tabletest.Bigtable(t, faults.Option()))
			want, m := puts(80, 4, 16<<10)
			must(t, store.Apply(t.Context(), m))
			if got := tabletest.Rows(t, store, "t", table.Query{}); !reflect.DeepEqual(want, got) {
				t.Errorf("the %d rows read are not the %d written", len(got), len(want))
			}
			if faults.Injected() == 0 {
				t.Error("no fault was injected")
			}
		})
	}
}

func TestLastingFaultsAreErrors(t *testing.T) {
	for text, faults := range map[string]*tabletest.Faults{
		"a row was not written: injected: row failed (PermissionDenied)": {FailEntry: 0.1, EntryError: codes.PermissionDenied},
		"over quota (ResourceExhausted)":                                 {Throttle: 1},
		"no answer from Bigtable within 1s":                              {LoseReply: 1},
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			_, m := puts(100, 1, 1)
			fails(t, create(t, tabletest.Bigtable(t, faults.Option())+"&timeout=1s").Apply(t.Context(), m), text)
		})
	}
}

func TestDeadEndpoint(t *testing.T) {
	t.Run("from the start", func(t *testing.T) {
		t.Parallel()
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer silent.Close()
		_, err = tabletest.Open(t, "bigtable://p/i?timeout=200ms&emulator="+silent.Addr().String()).Tables(t.Context())
		fails(t, err, "no answer from Bigtable within 200ms")
	})
	for name, die := range map[string]func(context.Context) error{
		"refusing": func(context.Context) error { return status.Error(codes.Unavailable, "gone") },
		"hanging":  func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := tabletest.Bigtable(t, grpc.StreamInterceptor(func(_ any, s grpc.ServerStream, _ *grpc.StreamServerInfo, _ grpc.StreamHandler) error {
				return die(s.Context())
			}))
			store := create(t, url+"&timeout=1s")
			_, m := puts(1, 1, 1)
			var wg sync.WaitGroup
			wg.Go(func() { fails(t, store.Apply(t.Context(), m), "no answer") })
			wg.Go(func() { _, err := store.Get(t.Context(), "t", []byte("r")); fails(t, err, "no answer") })
			wg.Go(func() { _, err := store.SampleKeys(t.Context(), "t"); fails(t, err, "no answer") })
			wg.Wait()
		})
	}
}

// A selective read may be silent for longer than the timeout.
func TestSlowReadOfALiveTable(t *testing.T) {
	t.Parallel()
	var reads atomic.Int64
	probed := make(chan struct{})
	store := create(t, tabletest.Bigtable(t, grpc.StreamInterceptor(func(server any, s grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		switch reads.Add(1) {
		case 1:
			<-probed
		case 12: // probes come at eighths of the timeout
			close(probed)
		}
		return handler(server, s)
	}))+"&timeout=1s")
	_, err := store.Get(t.Context(), "t", []byte("r"))
	must(t, err)
}

// recorder keeps the requests that reach the emulator.
type recorder struct {
	sync.Mutex
	requests []any
}

func (r *recorder) add(request any) {
	r.Lock()
	defer r.Unlock()
	r.requests = append(r.requests, request)
}

type recordedStream struct {
	grpc.ServerStream
	*recorder
}

func (s recordedStream) RecvMsg(m any) error {
	defer s.add(m)
	return s.ServerStream.RecvMsg(m)
}

func (r *recorder) emulator(t *testing.T) string {
	return tabletest.Bigtable(t,
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
			r.add(request)
			return handler(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, s grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
			return handler(server, recordedStream{s, r})
		}))
}

func recorded[T any](t *testing.T, r *recorder) (requests []T) {
	r.Lock()
	defer r.Unlock()
	for _, request := range r.requests {
		if request, ok := request.(T); ok {
			requests = append(requests, request)
		}
	}
	if len(requests) == 0 {
		t.Fatalf("no %T was sent", *new(T))
	}
	return requests
}

func TestRequests(t *testing.T) {
	var r recorder
	store, ctx := tabletest.Open(t, r.emulator(t)+"&app_profile=batch"), t.Context()
	var splits [][]byte
	for i := range 1000 {
		splits = append(splits, fmt.Appendf(nil, "%03d", 999-i))
	}
	must(t, store.CreateTable(ctx, schema, splits...))
	if sent := recorded[*adminpb.CreateTableRequest](t, &r)[0].InitialSplits; len(sent) != 100 || string(sent[0].Key) != "009" || string(sent[99].Key) != "990" {
		t.Errorf("initial splits: %v", sent)
	}

	_, m := puts(600, 1, 10<<10)
	must(t, store.Apply(ctx, m))
	for _, request := range recorded[*bigtablepb.MutateRowsRequest](t, &r) {
		if size := proto.Size(request); size > 2<<20 || request.AppProfileId != "batch" {
			t.Errorf("a write has %d bytes and app profile %q", size, request.AppProfileId)
		}
	}

	tabletest.Rows(t, store, "t", table.Query{
		RowRegex: "row.*7", Time: table.TimeRange{Start: 5, End: 9},
		Columns: []table.Column{{Qualifiers: table.Prefix([]byte("0")), Regexes: []string{"0+"}, Versions: 2, Limit: 3, StripValues: true}},
	})
	read := recorded[*bigtablepb.ReadRowsRequest](t, &r)[0].String()
	for _, want := range []string{"batch", "row_key_regex", "column_range", "start_timestamp_micros:5000", "column_qualifier_regex", "cells_per_column_limit_filter:2", "cells_per_row_limit_filter:3", "strip_value"} {
		if !strings.Contains(read, want) {
			t.Errorf("%s was not sent in %s", want, read)
		}
	}
}

func TestRowWithMoreChangesThanARequestTakes(t *testing.T) {
	store, m := create(t, tabletest.Bigtable(t)), &table.Mutations{Table: "t"}
	for i := range 100_010 {
		m.Put([]byte("r"), "f", nil, 1, fmt.Append(nil, i))
	}
	must(t, store.Apply(t.Context(), m))
	row, err := store.Get(t.Context(), "t", []byte("r"))
	if must(t, err); len(row.Cells) != 1 || string(row.Cells[0].Value) != "100009" {
		t.Errorf("the last put did not win: %v", row.Cells)
	}
}

func TestWriteRate(t *testing.T) {
	t.Parallel()
	var r recorder
	store := create(t, r.emulator(t)+"&write_rate=100")
	_, m := puts(1000, 1, 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := store.Apply(ctx, m); err == nil {
		t.Error("ten seconds of rows were written in one")
	}
	rows := 0
	for _, request := range recorded[*bigtablepb.MutateRowsRequest](t, &r) {
		rows += len(request.Entries)
	}
	if rows > 110 {
		t.Errorf("%d rows were sent in a second", rows)
	}
}

func TestEmulatorVariable(t *testing.T) {
	url, address, _ := strings.Cut(tabletest.Bigtable(t), "?emulator=")
	t.Setenv("BIGTABLE_EMULATOR_HOST", address)
	store := create(t, url)
	want, m := puts(1, 1, 5<<20) // more than gRPC's default limit
	must(t, store.Apply(t.Context(), m))
	if !reflect.DeepEqual(want, tabletest.Rows(t, store, "t", table.Query{})) {
		t.Error("the row changed")
	}
}

func TestAFamilyAddedByAnotherProcessChangesNoRead(t *testing.T) {
	url, ctx := tabletest.Bigtable(t), t.Context()
	reader, other := tabletest.Open(t, url), tabletest.Open(t, url+"&timeout=30s")
	m := &table.Mutations{Table: "t"}
	m.Put([]byte("row"), "f", []byte("q"), 1, nil)
	err := errors.Join(reader.CreateTable(ctx, table.Schema{Name: "t", Families: []table.Family{{Name: "f"}}}), reader.Apply(ctx, m))
	m.Put([]byte("row"), "a", []byte("q"), 1, nil)
	m.Put([]byte("row2"), "a", []byte("q"), 1, nil)
	if err := errors.Join(err, other.SetFamily(ctx, "t", table.Family{Name: "a"}), other.Apply(ctx, m)); err != nil {
		t.Fatal(err)
	}
	for i := range 20 { // the emulator limits families in random order
		rows := tabletest.Rows(t, reader, "t", table.Query{Columns: []table.Column{{Family: "f", Limit: i % 2}}})
		if len(rows) != 1 || len(rows[0].Cells) != 1 || rows[0].Cells[0].Family != "f" {
			t.Fatalf("with a limit of %d, got %v", i%2, rows)
		}
	}
}
