package rya_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/rdf/rya"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/temporal"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func (b bench) search(q rya.Query, opts rya.ReadOptions) []term.Statement {
	b.Helper()
	got, _ := collect[term.Statement](b, b.searcher(q, opts))
	return got
}

var words = strings.Fields("ant antler anthem cat wildcat bobcat dog dogma éclair")

// randomText returns a query, and a test of a literal's words that means the same.
func randomText(r *rand.Rand, depth int) (string, func([]string) bool) {
	a, b := ryatest.Pick(r, words...), ryatest.Pick(r, words...)
	anyWord := func(test func(string, string) bool, part string) func([]string) bool {
		return func(in []string) bool { return slices.ContainsFunc(in, func(w string) bool { return test(w, part) }) }
	}
	choice := r.IntN(4 + 5*min(depth, 1))
	switch choice {
	case 0:
		return strings.ToUpper(a), func(in []string) bool { return slices.Contains(in, a) }
	case 1:
		return a[:3] + "*", anyWord(strings.HasPrefix, a[:3])
	case 2:
		return "*" + a[len(a)-3:], anyWord(strings.HasSuffix, a[len(a)-3:])
	case 3:
		return `"` + a + " " + b + `"`, func(in []string) bool { return strings.Contains(" "+strings.Join(in, " ")+" ", " "+a+" "+b+" ") }
	}
	x, testX := randomText(r, depth-1)
	y, testY := randomText(r, depth-1)
	switch choice {
	case 4:
		return "NOT " + x, func(in []string) bool { return !testX(in) }
	case 5, 6:
		return "(" + x + " " + y + ")", func(in []string) bool { return testX(in) && testY(in) }
	}
	return "(" + x + " or " + y + ")", func(in []string) bool { return testX(in) || testY(in) }
}

func TestTextAgreesWithAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 0))
	var all []term.Statement
	for i := range 200 {
		var text []string
		for range 1 + r.IntN(4) {
			text = append(text, ryatest.Pick(r, words...))
		}
		s := note(fmt.Sprint(i), strings.Join(text, " "))
		s.Visibility, s.Graph = ryatest.Pick(r, "", "A", "A&B"), ryatest.Pick(r, term.Term{}, term.Blank("g"))
		all = append(all, s)
	}
	everywhere(t, func(b bench) {
		b.write(all, rya.WriteOptions{Indexes: []rya.Index{{Kind: rya.FreeText}}})
		r := rand.New(rand.NewPCG(7, 0))
		for range b.cases(50) {
			text, test := randomText(r, r.IntN(4))
			same(b, text, b.search(rya.Text(text), rya.ReadOptions{Auths: []string{"A"}}),
				where(all, func(s *term.Statement) bool { return seenByA(s) && test(strings.Fields(s.Object.Value)) }))
		}
	})
}

func TestTimesAndEntitiesAgreeWithAScan(t *testing.T) {
	all := ryatest.Statements(8, 700)
	var times []time.Time
	for _, text := range []string{
		"-9500", "-9000", "1750", "2001", "2001-10-26", "2001-10-26T19:32:51", "2001-10-26T19:32:52", "2002", "2003", "11000", "12000",
	} {
		at, err := rya.ParseTime(text)
		if err != nil {
			t.Fatal(err)
		}
		times = append(times, at)
	}
	everywhere(t, func(b bench) {
		b.write(all, rya.WriteOptions{Indexes: allIndexes[1:], HashPrefix: true})
		r := rand.New(rand.NewPCG(9, 0))
		found := 0
		for n := range b.cases(100) {
			like := ryatest.Pick(r, all...)
			from, to := ryatest.Pick(r, times...), ryatest.Pick(r, times...)
			x, y := from.Unix(), to.Unix()
			timed := func(interval bool, test func(temporal.Span) bool) func(*term.Statement) bool {
				return func(s *term.Statement) bool {
					span, ok := temporal.Of(&s.Object)
					return ok && span.Interval == interval && test(span)
				}
			}
			questions := []struct {
				query rya.Query
				test  func(*term.Statement) bool
			}{
				{rya.About(like.Object), func(s *term.Statement) bool { return s.Subject == like.Object || s.Object == like.Object }},
				{rya.InstantBefore(from), timed(false, func(s temporal.Span) bool { return s.Begin < x })},
				{rya.IntervalAfter(from), timed(true, func(s temporal.Span) bool { return s.Begin > x })},
				{rya.About(like.Subject), func(s *term.Statement) bool { return s.Subject == like.Subject || s.Object == like.Subject }},
				{rya.InstantAt(from), timed(false, func(s temporal.Span) bool { return s.Begin == x })},
				{rya.InstantAfter(from), timed(false, func(s temporal.Span) bool { return s.Begin > x })},
				{rya.InstantInside(from, to), timed(false, func(s temporal.Span) bool { return x < s.Begin && s.Begin < y })},
				{rya.IntervalBefore(from), timed(true, func(s temporal.Span) bool { return s.End < x })},
				{rya.IntervalEqual(times[7], times[8]), timed(true, func(s temporal.Span) bool { return s.End == times[8].Unix() })},
				{rya.IntervalEqual(times[8], times[7]), func(*term.Statement) bool { return false }},
			}
			q := questions[n%len(questions)]
			opts := rya.ReadOptions{Auths: []string{"A"}}
			opts.Pattern.Subject, opts.Pattern.Predicate = ryatest.Pick(r, term.Term{}, like.Subject), ryatest.Pick(r, term.Term{}, like.Predicate)
			want := where(all, func(s *term.Statement) bool { return seenByA(s) && opts.Pattern.Matches(s) && q.test(s) })
			same(b, fmt.Sprintf("%+v %+v", q.query, opts.Pattern), b.search(q.query, opts), want)
			found += len(want)
		}
		if found < b.cases(100) {
			b.Errorf("only %d statements were found", found)
		}
	})
}

// The term table and the temporal index keep Rya's rows, except that rows by subject
// and predicate end in a digest like the others, and that 42 is not a year.
func TestIndexRowsAreRyas(t *testing.T) {
	vectors, _ := ryatest.Recorded(t)
	onStores(t, func(b bench) {
		for i, v := range vectors {
			prefix := fmt.Sprint(i, "_")
			if v.Index == nil || v.ID == "interval-reversed" {
				continue
			}
			b.write([]term.Statement{v.Statement(b)}, rya.WriteOptions{Prefix: prefix, Indexes: allIndexes[:2]})
			for _, suffix := range []string{"freetext_term", "temporal"} {
				var cells [][5]ryatest.Hex
				if err := json.Unmarshal(v.Index[suffix], &cells); err != nil {
					b.Fatal(v.ID, err)
				}
				var got, want []string
				for _, c := range cells {
					switch {
					case v.ID == "integer" && suffix == "temporal":
					case string(c[2]) == "spo":
						last := cells[len(cells)-1][0]
						want = append(want, string(c[0])+string(last[len(last)-17:]))
					default:
						want = append(want, string(c[0]))
					}
				}
				for _, r := range b.rows(prefix + suffix) {
					got = append(got, string(r.Key))
				}
				same(b, v.ID+" "+suffix, got, want)
			}
		}
	})
}

func TestIndexesBuiltLater(t *testing.T) {
	first, hidden, second, other := note("a", "The fox"), note("b", "fox 2001"), note("c", "fox"), note("d", "fox")
	hidden.Visibility, other.Predicate = "A", term.IRI("urn:x:other")
	notes := []rya.Index{{Kind: rya.FreeText, Predicates: []string{"urn:x:note"}}}
	everywhere(t, func(b bench) {
		refused := func(opts rya.ReadOptions, why string) {
			b.Helper()
			_, _, err := tryCollect[term.Statement](b, b.searcher(rya.Text("fox"), opts))
			wantError(b, err, why)
		}
		b.write([]term.Statement{first, hidden}, rya.WriteOptions{})
		refused(rya.ReadOptions{}, "has no freetext index")
		if _, err := b.tryWrite([]term.Statement{{}}, rya.WriteOptions{Indexes: notes}); err == nil {
			b.Fatal("an empty statement was stored")
		}
		refused(rya.ReadOptions{}, "is not finished")

		b.write(nil, rya.WriteOptions{Indexes: notes})
		b.write([]term.Statement{second, other}, rya.WriteOptions{})
		same(b, "after a load that names no index", b.search(rya.Text("fox"), rya.ReadOptions{Auths: allAuths}), []term.Statement{first, hidden, second})
		refused(rya.ReadOptions{Pattern: rya.Pattern{Predicate: other.Predicate}}, "does not cover urn:x:other")
		if _, result := collect[term.Statement](b, b.searcher(rya.Text("the"), rya.ReadOptions{})); len(result.Notes) != 2 {
			b.Errorf("notes: %q", result.Notes)
		}

		simple := []rya.Index{{Kind: rya.FreeText, SimpleTokenizer: true}}
		_, err := b.tryWrite(nil, rya.WriteOptions{Indexes: simple})
		wantError(b, err, "covers urn:x:note")
		result := testkit.Run(b, b.runner, func(s beam.Scope) error { return rya.BuildIndexes(s, b.store, simple, rya.IndexOptions{}) })
		same(b, "counters", result.Counters, nil)
		same(b, "after a rebuild", b.search(rya.Text("the OR (fox !2001)"), rya.ReadOptions{Auths: allAuths}), []term.Statement{first, second, other})
	})
}
