package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/io/rdf/rya"
)

func ryaSearchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search [WORDS...]",
		Short: "Find statements by their words, their times or an entity",
		Long: `Write the statements that answer one query, and that the authorizations allow. The
instance needs the matching index: freetext, temporal or entity.

WORDS are a free-text query: word, word*, *word and "several words", combined by
NOT, AND or mere adjacency, OR, and parentheses. A TIME is ISO 8601, in UTC unless
it has an offset. Times compare in whole seconds; before and after are strict.

` + ryaTermHelp,
		Example: `  sheaf rya search 'fox* AND NOT dog'
  sheaf rya search --after 2020-01-01 --before 2021-01-01
  sheaf rya search --entity '<http://example.org/ann>' --to turtle`,
	}
	r, q := a.ryaFlags(cmd), ryaQueryFlags(cmd)
	r.selectionFlags()
	export := r.exportFlags()
	cmd.RunE = func(_ *cobra.Command, words []string) error {
		query, err := q.query(words)
		if err != nil {
			return usageError{err}
		}
		return export(&query)
	}
	return cmd
}

// ryaQueries gathers the queries that a command line asks.
type ryaQueries struct {
	asked         []rya.Query
	after, before *time.Time
}

func ryaQueryFlags(cmd *cobra.Command) *ryaQueries {
	q, f := new(ryaQueries), cmd.Flags()
	ask := func(query rya.Query) { q.asked = append(q.asked, query) }
	timeFlag := func(name, usage string, use func(time.Time)) {
		f.Func(name, usage, func(text string) error {
			t, err := rya.ParseTime(strings.TrimSpace(text))
			use(t)
			return err
		})
	}
	f.Func("entity", "find the statements whose subject or object is `TERM`", func(text string) error {
		entity, err := parseTerm(text)
		ask(rya.About(entity))
		return err
	})
	timeFlag("at", "find the instants at `TIME`", func(t time.Time) { ask(rya.InstantAt(t)) })
	timeFlag("after", "find the instants after `TIME`; may be combined with --before", func(t time.Time) { q.after = &t })
	timeFlag("before", "find the instants before `TIME`", func(t time.Time) { q.before = &t })
	timeFlag("interval-after", "find the intervals that begin after `TIME`", func(t time.Time) { ask(rya.IntervalAfter(t)) })
	timeFlag("interval-before", "find the intervals that end before `TIME`", func(t time.Time) { ask(rya.IntervalBefore(t)) })
	f.Func("interval", "find the intervals that equal `TIME,TIME`", func(text string) error {
		first, second, _ := strings.Cut(strings.Trim(text, "[ ]"), ",")
		begin, beginErr := rya.ParseTime(strings.TrimSpace(first))
		end, endErr := rya.ParseTime(strings.TrimSpace(second))
		if beginErr != nil || endErr != nil || end.Before(begin) {
			return errors.New("write it as BEGIN,END, such as 2024-01-01,2024-02-29T12:30:00Z")
		}
		ask(rya.IntervalEqual(begin, end))
		return nil
	})
	return q
}

func (q *ryaQueries) query(words []string) (rya.Query, error) {
	asked := q.asked
	switch {
	case q.after != nil && q.before != nil && !q.after.Before(*q.before):
		return rya.Query{}, errors.New("--after must be earlier than --before")
	case q.after != nil && q.before != nil:
		asked = append(asked, rya.InstantInside(*q.after, *q.before))
	case q.after != nil:
		asked = append(asked, rya.InstantAfter(*q.after))
	case q.before != nil:
		asked = append(asked, rya.InstantBefore(*q.before))
	}
	if len(words) > 0 {
		asked = append(asked, rya.Text(strings.Join(words, " ")))
	}
	if len(asked) != 1 {
		return rya.Query{}, errors.New("ask one query: WORDS, --entity, --at, --after and --before, or one of the --interval flags")
	}
	return asked[0], asked[0].Check()
}
