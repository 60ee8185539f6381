package temporal

import (
	"testing"

	"github.com/sheaf/sheaf/io/rdf/term"
)

func TestOf(t *testing.T) {
	for literal, want := range map[term.Term]Span{
		term.Literal(" 1970-01-02 "):                                  {86400, 86400, false},
		term.Typed("1969-12-31T23:59:59.9Z", term.XSD+"dateTime"):     {-1, -1, false},
		term.Typed("1970", term.XSD+"gYear"):                          {0, 0, false},
		term.Lang("open [1970-01-01, 1970-01-01T02:00+01:00].", "en"): {0, 3600, true},
	} {
		if got, ok := Of(&literal); !ok || got != want {
			t.Errorf("Of(%v) = %v, %v, want %v", literal, got, ok, want)
		}
	}
	for _, other := range []term.Term{
		term.Literal("1970"), term.Typed("-1970", term.XSD+"integer"), term.Literal("555-1234"),
		term.Literal("[1971-01-01,1970-01-01]"), term.Literal("[1970-01-01,1971-01-01"), term.IRI("1970-01-01"),
	} {
		if got, ok := Of(&other); ok {
			t.Errorf("Of(%v) = %v", other, got)
		}
	}
}
