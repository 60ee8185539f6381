// Package temporal finds the instants and intervals in literals, and spells them
// as Rya's temporal index does. Like Rya, it keeps whole seconds.
package temporal

import (
	"strings"
	"time"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/isotime"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Span is an interval, or else an instant, for which Begin equals End. Both are
// seconds since the epoch.
type Span struct {
	Begin, End int64
	Interval   bool
}

// Of returns the time that a literal holds: text that contains [begin,end], or
// that is a date or a time. Bare digits are a year only if the datatype says so,
// where Rya takes every number for one.
func Of(t *term.Term) (Span, bool) {
	if t.Kind != term.KindLiteral {
		return Span{}, false
	}
	if _, rest, ok := strings.Cut(t.Value, "["); ok {
		inside, _, closed := strings.Cut(rest, "]")
		span, ok := Interval(inside)
		return span, ok && closed
	}
	text := strings.TrimSpace(t.Value)
	if !strings.Contains(strings.TrimPrefix(text, "-"), "-") && t.Datatype != term.XSD+"gYear" && t.Datatype != term.XSD+"dateTime" {
		return Span{}, false
	}
	at, ok := Instant(text)
	return Span{Begin: at, End: at}, ok
}

// Instant reads a date or a time.
func Instant(text string) (int64, bool) {
	t, ok := isotime.Parse(wire.Bytes(strings.TrimSpace(text)))
	return t.Unix(), ok
}

// Interval reads "begin,end", where the end is not before the beginning.
func Interval(text string) (Span, bool) {
	a, b, _ := strings.Cut(text, ",")
	begin, okBegin := Instant(a)
	end, okEnd := Instant(b)
	return Span{begin, end, true}, okBegin && okEnd && begin <= end
}

// The seconds that keys can tell apart: the years 0000 to 9999.
const (
	First = -62167219200
	Last  = 253402300799
)

// AppendKey appends a text that sorts as the seconds do. Times outside [First,
// Last] share those two keys.
func AppendKey(dst []byte, seconds int64) []byte {
	return time.Unix(min(max(seconds, First), Last), 0).UTC().AppendFormat(dst, time.RFC3339)
}
