// Package tabletest gives tests empty table stores of both kinds. Bigtable is
// the emulator, run in the test's process on loopback, with the service's size
// limits added.
package tabletest

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/bigtable/bttest"
	"google.golang.org/grpc"

	"github.com/sheaf/sheaf/io/table"
	_ "github.com/sheaf/sheaf/io/table/bigtable" // both backends are under test
	_ "github.com/sheaf/sheaf/io/table/local"
)

// Run runs test as a subtest on each kind of store, with the URL of an empty one.
func Run(t *testing.T, test func(t *testing.T, url string)) {
	t.Helper()
	t.Run("local", func(t *testing.T) { test(t, Local(t)) })
	t.Run("bigtable", func(t *testing.T) { test(t, Bigtable(t)) })
}

// Local returns the URL of an empty local store that lasts as long as the test.
func Local(t testing.TB) string { return "local:" + filepath.Join(t.TempDir(), "store") }

// Bigtable returns the URL of an empty emulator that lasts as long as the test.
// The URL holds the emulator's address, so other processes can use it too.
// Interceptors among opts can watch or disturb the requests; see [Faults].
func Bigtable(t testing.TB, opts ...grpc.ServerOption) string {
	t.Helper()
	const maxMessage = 256 << 20
	opts = append(opts, grpc.MaxRecvMsgSize(maxMessage), grpc.MaxSendMsgSize(maxMessage), grpc.ChainStreamInterceptor(enforceLimits))
	server, err := bttest.NewServer("127.0.0.1:0", opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	// A port can come round again while handles on its last emulator linger.
	return fmt.Sprintf("bigtable://project/instance%d?emulator=%s", emulators.Add(1), server.Addr)
}

var emulators atomic.Int64

// Open opens a store for the length of the test.
func Open(t testing.TB, url string) *table.Store {
	t.Helper()
	store, err := table.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

// Rows returns the rows of a table that q selects.
func Rows(t testing.TB, store *table.Store, name string, q table.Query) (rows []table.Row) {
	t.Helper()
	for b, err := range store.Scan(t.Context(), name, q) {
		if err != nil {
			t.Fatal(err)
		}
		for r := range b.Len() {
			rows = append(rows, b.Row(r))
		}
	}
	return rows
}
