package table_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// model is a table done the slow and obvious way.
type model struct {
	schema table.Schema
	cells  map[cellKey]string
}

type cellKey struct {
	row, family, qualifier string
	timestamp              int64
}

func (m *model) apply(batch *table.Mutations) {
	for mu := range batch.All() {
		if mu.Op == table.OpPut {
			m.cells[cellKey{string(mu.Row), mu.Family, string(mu.Qualifier), mu.Timestamp}] = string(mu.Value)
			continue
		}
		maps.DeleteFunc(m.cells, func(k cellKey, _ string) bool {
			column := k.qualifier == string(mu.Qualifier) && mu.Timestamp <= k.timestamp && k.timestamp < mu.End
			return k.row == string(mu.Row) && (mu.Op == table.OpDeleteRow || k.family == mu.Family && (mu.Op == table.OpDeleteFamily || column))
		})
	}
}

// newestOnly keeps the first n of each column's keys, or all if n is 0.
func newestOnly(keys []cellKey, n func(cellKey) int) (kept []cellKey) {
	seen := map[cellKey]int{}
	for _, k := range keys {
		column := cellKey{k.row, k.family, k.qualifier, 0}
		if seen[column]++; n(k) == 0 || seen[column] <= n(k) {
			kept = append(kept, k)
		}
	}
	return kept
}

func matchesAll(text string, regexes ...string) bool {
	latin1 := make([]rune, len(text))
	for i := range len(text) {
		latin1[i] = rune(text[i])
	}
	return !slices.ContainsFunc(regexes, func(re string) bool {
		return re != "" && !regexp.MustCompile("^(?:"+re+")$").MatchString(string(latin1))
	})
}

func (m *model) scan(q table.Query) (lines []string) {
	family := func(k cellKey) table.Family { f, _ := m.schema.Family(k.family); return f }
	live := slices.SortedFunc(maps.Keys(m.cells), func(a, b cellKey) int {
		return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.family, b.family), cmp.Compare(a.qualifier, b.qualifier), cmp.Compare(b.timestamp, a.timestamp))
	})
	live = newestOnly(live, func(k cellKey) int { return family(k).MaxVersions })
	live = slices.DeleteFunc(live, func(k cellKey) bool { return k.timestamp < family(k).Oldest(time.Now()) })
	if len(q.Columns) == 0 {
		q.Columns = []table.Column{{}}
	}
	selected := map[cellKey]string{}
	for _, c := range q.Columns {
		keys := slices.DeleteFunc(slices.Clone(live), func(k cellKey) bool {
			return c.Family != "" && c.Family != k.family || !c.Qualifiers.Contains([]byte(k.qualifier)) ||
				!matchesAll(k.qualifier, c.Regexes...) || k.timestamp < q.Time.Start || q.Time.End != 0 && k.timestamp >= q.Time.End
		})
		taken := map[[2]string]int{}
		for _, k := range newestOnly(keys, func(cellKey) int { return c.Versions }) {
			if taken[[2]string{k.row, k.family}]++; c.Limit > 0 && taken[[2]string{k.row, k.family}] > c.Limit {
				continue
			}
			if selected[k] += ""; !c.StripValues {
				selected[k] = m.cells[k]
			}
		}
	}
	for _, k := range live {
		value, ok := selected[k]
		ok = ok && matchesAll(k.row, q.RowRegex)
		ok = ok && (len(q.Ranges) == 0 || slices.ContainsFunc(q.Ranges, func(r table.Range) bool { return r.Contains([]byte(k.row)) }))
		for _, c := range q.Where {
			i := slices.IndexFunc(live, func(o cellKey) bool {
				return o.row == k.row && o.family == c.Family && o.qualifier == string(c.Qualifier)
			})
			ok = ok && c.Holds(i >= 0, []byte(m.cells[live[max(i, 0)]]))
		}
		if ok {
			lines = append(lines, line([]byte(k.row), table.Cell{Family: k.family, Qualifier: []byte(k.qualifier), Timestamp: k.timestamp, Value: []byte(value)}))
		}
	}
	return lines
}

func line(row []byte, c table.Cell) string {
	return fmt.Sprintf("%q %s:%q@%d=%q", row, c.Family, c.Qualifier, c.Timestamp, c.Value)
}

func linesOf(rows []table.Row) (lines []string) {
	for _, row := range rows {
		for _, c := range row.Cells {
			lines = append(lines, line(row.Key, c))
		}
	}
	return lines
}

// dice makes up keys from the bytes that the local store escapes or ends with.
type dice struct {
	*rand.Rand
	schema table.Schema
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) key(least, most int) []byte {
	key := make([]byte, least+d.IntN(most-least+1))
	for i := range key {
		key[i] = pick[byte](d, 0, 1, 'a', 0xff)
	}
	return key
}

func (d dice) family() string { return pick(d, d.schema.Families...).Name }

func (d dice) timestamp() int64 {
	return pick[int64](d, 0, 1, 2, 3, 1000, table.MaxTimestamp-1, table.MaxTimestamp)
}

func (d dice) timeRange() table.TimeRange {
	return pick(d, table.TimeRange{}, table.TimeRange{Start: d.timestamp()}, table.TimeRange{Start: pick[int64](d, 0, 1), End: d.timestamp()})
}

func (d dice) keyRange() table.Range {
	return pick(d, table.Range{}, table.Only(d.key(0, 2)), table.Prefix(d.key(1, 1)), table.Range{Start: d.key(0, 2), End: d.key(0, 2)})
}

func (d dice) column() table.Column {
	c := table.Column{Family: d.family(), Qualifiers: d.keyRange(), Versions: pick(d, 0, 1, 2), Limit: pick(d, 0, 0, 1, 7), StripValues: d.IntN(4) == 0}
	if d.IntN(5) == 0 {
		c.Regexes = []string{pick(d, `(?s:.*)\xff`, `a|\x00.`), `(?s:.+)`}
	}
	return c
}

func (d dice) query() (q table.Query) {
	q.Time, q.RowRegex = d.timeRange(), pick(d, "", "", "", `[a\xff](?s:.*)`)
	for range d.IntN(3) {
		q.Ranges = append(q.Ranges, d.keyRange())
	}
	for range d.IntN(5) {
		c := d.column()
		c.Family = pick(d, c.Family, c.Family, "")
		q.Columns = append(q.Columns, c)
	}
	for range pick(d, 0, 0, 1, 2) {
		q.Where = append(q.Where, table.Condition{Family: d.family(), Qualifier: d.key(0, 1), Test: table.Test(d.IntN(4)), Value: d.key(0, 1)})
	}
	return q
}

func (d dice) mutations(n int) *table.Mutations {
	m := &table.Mutations{Table: d.schema.Name}
	for range n {
		switch row, roll := d.key(1, 2), d.IntN(400); {
		case roll == 0:
			m.DeleteRow(row)
		case roll < 3:
			m.DeleteFamily(row, d.family())
		case roll < 30:
			// Only here: what a delete uncovers in the others depends on when
			// garbage was last collected.
			m.DeleteCells(row, "a", d.key(0, 2), d.timeRange())
		default:
			m.Put(row, d.family(), d.key(0, 2), d.timestamp(), d.key(0, 1))
		}
	}
	return m
}

func TestStoresAgreeWithTheModel(t *testing.T) {
	schema := table.Schema{Name: "t", Families: []table.Family{{Name: "a"}, {Name: "a.2", MaxVersions: 2}, {Name: "ttl", TTL: time.Hour}}}
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, schema)
		d, want := dice{rand.New(rand.NewPCG(1, 2)), schema}, model{schema, map[cellKey]string{}}
		for range 4 {
			w := store.NewWriter()
			for range 3 {
				m := d.mutations(250)
				want.apply(m)
				must(t, w.Write(t.Context(), m))
			}
			must(t, w.Flush(t.Context()), w.Close())
			for range 60 {
				q := d.query()
				same(t, fmt.Sprintf("%+v", q), want.scan(q), linesOf(tabletest.Rows(t, store, "t", q)))

				row, c, size := d.key(1, 2), d.column(), 1+d.IntN(5)
				var paged []table.Row
				for b, err := range store.Page(t.Context(), "t", row, c, q.Time, size) {
					if must(t, err); b.Len() != 1 || b.NumCells() > size || !bytes.Equal(b.Key(0), row) {
						t.Fatalf("a page of at most %d cells has %d rows and %d cells", size, b.Len(), b.NumCells())
					}
					paged = append(paged, b.Row(0))
				}
				q = table.Query{Ranges: []table.Range{table.Only(row)}, Columns: []table.Column{c}, Time: q.Time}
				same(t, fmt.Sprintf("pages of %d, %+v", size, q), want.scan(q), linesOf(paged))
			}
		}
	})
}
