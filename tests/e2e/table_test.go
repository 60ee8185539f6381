package e2e

import (
	"errors"
	"testing"
	"time"

	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestTableLsAndCopy(t *testing.T) {
	sh := newShell(t)
	if o := sh.ok("table", "ls"); o.stdout != "" || sh.exists(".sheaf") {
		t.Errorf("listing no store printed %q, or made one", o.stdout)
	}
	store := tabletest.Open(t, "local:"+sh.path(".sheaf"))
	m := &table.Mutations{Table: "notes"}
	m.Put([]byte("r"), "text", nil, 1, []byte("v"))
	schema := table.Schema{Name: "notes", Families: []table.Family{{Name: "text"}, {Name: "seen", MaxVersions: 3, TTL: time.Hour}}}
	if err := errors.Join(store.CreateTable(t.Context(), schema), store.Apply(t.Context(), m)); err != nil {
		t.Fatal(err)
	}
	sh.fails(1, "is in use by another process", "table", "ls")
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}

	cloud := tabletest.Bigtable(t)
	sh.ok("table", "copy", "--to", cloud, "no*")
	const want = "TABLE  FAMILY  VERSIONS  TTL\nnotes  seen    3         1h0m0s\nnotes  text    all       none\n"
	if got := sh.ok("table", "ls", "--store", cloud).stdout; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if rows := tabletest.Rows(t, tabletest.Open(t, cloud), "notes", table.Query{}); len(rows) != 1 {
		t.Errorf("copied rows: %v", rows)
	}
	sh.fails(1, "use --merge", "table", "copy", "--to", cloud)
	sh.ok("table", "copy", "--to", cloud, "--merge")
	sh.fails(1, "(tables: notes)", "table", "ls", "nots")
	sh.fails(1, "local:DIR", "table", "copy", "--to", "backup")
	sh.fails(2, "--to must name", "table", "copy")
}
