package delimited

import (
	"strings"
	"testing"
)

func TestATitleAsFullAsTheHeaderIsExplained(t *testing.T) {
	_, _, err := findHeader([]byte("Report, March\n\nid,b\n1,p\n"), true, Options{Dialect: CSV, Want: []string{"id"}})
	if err == nil || !strings.HasSuffix(err.Error(), "(if the header is line 3, give --skip-lines 2)") {
		t.Errorf("got %v", err)
	}
}

func TestQuotesThatAreTextAreExplained(t *testing.T) {
	for _, c := range []struct {
		dialect      Dialect
		record, want string
	}{
		{TSV, "1\t\"a\tb\"\n", "--from csv --separator tab)"},
		{CSV, "1, \"a, b\"\n", "remove the spaces after the separators)"},
		{CSV, "1,\"a\",b\n", "expected 2 fields, found 3"},
	} {
		s := newScanner(c.dialect, '\n', Block{[]byte(c.record), 1})
		if s.width = 2; !s.Next() || s.Err() == nil || !strings.HasSuffix(s.Err().Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.record, s.Err(), c.want)
		}
	}
}
