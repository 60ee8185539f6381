package local

import (
	"errors"
	"testing"

	"github.com/sheaf/sheaf/io/table"
)

var everything = table.Query{Ranges: []table.Range{{}}, Columns: []table.Column{{Family: "f"}}}

func schemaOf(name string) table.Schema {
	return table.Schema{Name: name, Families: []table.Family{{Name: "f", MaxVersions: 1}}}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
