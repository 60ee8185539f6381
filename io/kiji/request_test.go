package kiji

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

// cellNames lists a row's cells as qualifier@timestamp, with ! after a stripped one.
func cellNames(row Row, families ...string) string {
	var names []string
	for _, family := range families {
		for c := range row.Family(family).Versions() {
			names = append(names, cellName(c))
		}
	}
	return strings.Join(names, " ")
}

func cellName(c Cell) string {
	return fmt.Sprintf("%s@%d%s", c.Qualifier(), c.Timestamp(), map[bool]string{true: "!"}[len(c.Stored()) == 0])
}

func TestColumnFilters(t *testing.T) {
	puts := []Put{put(1, "info:zip", 1, 1), put(1, "info:name", 1, "n"), put(1, "info:area", 1, 1.0)}
	for _, name := range []string{"a", "a+b", "ab", "b", "ba", "c\nd", "é", "Éa"} {
		puts = append(puts, put(1, "members:"+name, 1, "x"))
	}
	tabletest.Run(t, func(t *testing.T, url string) {
		tbl := createHomes(t, url, puts...)
		for _, test := range []struct {
			column string
			filter ColumnFilter
			want   string
		}{
			{"members", QualifierRange("ab", "ba"), "ab@1 b@1"},
			{"members", QualifierRange("ab\x00", "ba\x00"), "b@1 ba@1"},
			{"members", QualifierRange("", "ab"), "a@1 a+b@1"},
			{"members", QualifierRange("d", ""), "Éa@1 é@1"},
			{"members", QualifierRange("z", "a"), ""},
			{"members", QualifierRegex("b"), "b@1 ba@1"},
			{"members", QualifierRegex("^a$|^c.d"), "a@1 c\nd@1"},
			{"members", QualifierRegex(`a\+`), "a+b@1"},
			{"members", QualifierRegex(`.$`), "a@1 b@1 é@1"},
			{"members", QualifierRegex(`(?i)é`), "Éa@1 é@1"},
			{"members", QualifierRegex(`[^a-c]`), "Éa@1 é@1"},
			{"members", FirstCell().And(QualifierRegex("b")), "b@1"},
			{"members", QualifierRegex("a.").And(QualifierRegex(".*b$")).And(StripValues()), "a+b@1! ab@1!"},
			{"members", QualifierRegex("b").And(StripValues()).Or(QualifierRange("ba", "d")), "b@1! ba@1 c\nd@1"},
			{"members:ab", QualifierRegex("b"), ""},
			{"info", QualifierRegex("[nz]"), "zip@1 name@1"},
			{"info", QualifierRange("a", "b").Or(QualifierRegex("name")), "name@1 area@1"},
			{"info", FirstCell(), "zip@1"},
		} {
			family, _ := splitName(test.column)
			request := DataRequest{Columns: []Column{{Name: test.column, Filter: test.filter}}}
			for _, rows := range [][]Row{scanRows(t, tbl, request, ReadOptions{}), must(NewRows(tbl.Layout(), request, puts...))} {
				got := ""
				for _, row := range rows {
					got += cellNames(row, family)
				}
				equal(t, got, test.want)
			}
			request.Columns[0].PageSize = 2
			var paged []string
			for _, row := range scanRows(t, tbl, request, ReadOptions{}) {
				for c, err := range row.Paged(t.Context(), test.column) {
					paged = append(paged, cellName(must(c, err)))
				}
			}
			equal(t, strings.Join(paged, " "), test.want)
		}
	})
}

func TestRowFilters(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		tbl := createHomes(t, url,
			put(1, "info:zip", 1, 10), put(1, "info:zip", 2, 11), put(1, "info:name", 1, "one"),
			put(2, "info:zip", 1, 10), put(2, "info:name", 1, "two"), put(2, "members:ann", 9, "adult"),
			put(3, "info:name", 1, "three"), put(3, "info:photo", 1, ""),
			put(4, "info:zip", 1, 10), // has no name
			Put{ID: []any{"a.", 2}, Column: "info:name", Value: "other", Time: time.UnixMilli(1)})
		for name, test := range map[string]struct {
			opts ReadOptions
			want string
		}{
			"range":            {ReadOptions{StartRow: "['a', 2]", LimitRow: "['a', 3]"}, "two"},
			"has data":         {ReadOptions{Filter: HasData("members:ann")}, "two"},
			"empty is no data": {ReadOptions{Filter: HasData("info:photo")}, ""},
			"newest equals":    {ReadOptions{Filter: ValueEquals("about:postcode", 10)}, "- two"},
			"unseen schema":    {ReadOptions{Filter: ValueEquals("info:address", address{})}, ""},
			"id prefix":        {ReadOptions{Filter: MatchID("a")}, "one three two"},
			"id is no regex":   {ReadOptions{Filter: MatchID("a.")}, "other"},
			"id wildcard":      {ReadOptions{Filter: MatchID(nil, 2)}, "other two"},
			"two wildcards":    {ReadOptions{Filter: MatchID(nil, 2).And(MatchID(nil, 3))}, ""},
			"and":              {ReadOptions{Filter: ValueEquals("info:zip", 10).And(HasData("info:name"))}, "two"},
			"or":               {ReadOptions{Filter: ValueEquals("info:zip", 11).Or(HasData("members:ann")).Or(MatchID("a", 3))}, "one three two"},
			"or within range":  {ReadOptions{Filter: MatchID("a", 1).Or(MatchID("a", 3)), StartRow: "['a', 2]"}, "three"},
			"never":            {ReadOptions{Filter: Sample(0)}, ""},
			"always":           {ReadOptions{Filter: Sample(1)}, "one other three two"},
		} {
			t.Run(name, func(t *testing.T) {
				var names []string
				for _, row := range scanRows(t, tbl, DataRequest{Columns: []Column{{Name: "info:name"}}, MaxTime: 2}, test.opts) {
					name, err := row.Cell("info", "name").Text()
					if err != nil {
						name = "-"
					}
					names = append(names, name)
					equal(t, row.Cell("info", "zip").Exists() || row.Family("members").Len() > 0 || row.Family("info").Len() > 1, false)
				}
				slices.Sort(names)
				equal(t, strings.Join(names, " "), test.want)
			})
		}
		equal(t, cellNames(scanRows(t, tbl, Request("members"), ReadOptions{StripValues: true})[0], "members"), "ann@9!")
		equal(t, len(scanRows(t, tbl, DataRequest{}, ReadOptions{})), 5)
	})
}

func TestManyColumnsBecomeOneRange(t *testing.T) {
	desc := homesDesc(layout.Short)
	info := &desc.Groups[0].Families[0]
	info.Columns = append(info.Columns, layout.ColumnDesc{Element: layout.Element{Name: "ninth"}, Schema: info.Columns[0].Schema})
	var request DataRequest
	for _, c := range info.Columns {
		request.Columns = append(request.Columns, Column{Name: "info:" + c.Name})
	}
	for versions, want := range map[int]string{1: "zip@2 ninth@2", 2: "zip@2 ninth@2 ninth@1"} {
		request.Columns[8].MaxVersions = versions
		row := must(NewRows(must(layout.New(desc)), request, put(1, "info:zip", 1, 1), put(1, "info:zip", 2, 1), put(1, "info:ninth", 1, 1), put(1, "info:ninth", 2, 1)))[0]
		equal(t, cellNames(row, "info"), want)
		equal(t, len(row.batch.view.selectors) == 1, versions == 1)
	}
}

func TestSampleKeepsItsShare(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		var puts []Put
		for i := range 2000 {
			puts = append(puts, put(i, "info:zip", 1, i))
		}
		tbl := createHomes(t, url, puts...)
		for _, filter := range []RowFilter{Sample(0.25), Sample(0.5).And(Sample(0.5)), Sample(0.25).Or(Sample(0))} {
			if n := len(scanRows(t, tbl, Request("info"), ReadOptions{Filter: filter})); n < 350 || n > 650 { // 7 standard deviations
				t.Errorf("kept %d rows of 2000", n)
			}
		}
	})
}

func TestWrongRequests(t *testing.T) {
	tbl := createHomes(t, tabletest.Local(t))
	many := QualifierRegex("a").Or(QualifierRegex("b"))
	for range 4 {
		many = many.And(many)
	}
	for want, request := range map[string]DataRequest{
		"it has info, members, events": Request("nope"),
		"it has zip, name":             Request("info:nope"),
		"request about:postcode: an":   Request("info:zip", "about:postcode"),
		"request members:x: another":   Request("members", "members:x"),
		"time range":                   {MinTime: -1},
		"missing closing )":            {Columns: []Column{{Name: "members", Filter: QualifierRegex("(")}}},
		"256 alternatives":             {Columns: []Column{{Name: "members", Filter: many}}},
		"invalid Avro schema":          {Columns: []Column{{Name: "members", As: "{}"}}},
	} {
		_, err := tbl.Reader(request)
		fails(t, err, want)
	}
	for want, opts := range map[string]ReadOptions{
		"write the components as": {StartRow: "ann"},
		"lies after the limit":    {StartRow: "['a', 2]", LimitRow: "['a', 1]"},
		"no column \"nope\"":      {Filter: HasData("info:nope")},
		"cannot hold 1":           {Filter: MatchID(1)},
		"not from 0 to 1":         {Filter: Sample(math.NaN())},
	} {
		_, err := must(tbl.Reader(Request("info"))).view.sieve(opts)
		fails(t, err, want)
	}
}

// A copied table may lack the layout's policies, so the reader applies them.
// Whoever applies them, a read gives what a direct computation does.
func TestRetentionVersionsAndTimeRanges(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		now, minute := time.Now().UnixMilli(), time.Minute.Milliseconds()
		times := []int64{now - 5*minute, now - 20*minute, now - 40*minute, now - 50*minute, now - 90*minute, now - 100*minute}
		for _, lax := range []bool{false, true} {
			uri := fmt.Sprintf("lax_%t/homes", lax)
			tbl := opened(t)(Create(t.Context(), url, uri, homesDesc(layout.Short)))
			if lax {
				check(t, tbl.store.SetFamily(t.Context(), tbl.physical, table.Family{Name: "B"}))
				check(t, tbl.store.SetFamily(t.Context(), tbl.physical, table.Family{Name: "C"}))
				tbl = opened(t)(Open(t.Context(), url, uri))
			}
			for _, at := range times {
				check(t, tbl.Put(t.Context(), put(1, "members:x", at, "v"), put(1, "events:x", at, "v")))
			}
			check(t, tbl.Put(t.Context(), put(2, "events:expired", times[5], "v")))
			equal(t, len(scanRows(t, tbl, DataRequest{}, ReadOptions{})), 1)
			equal(t, len(scanRows(t, tbl, Request("members"), ReadOptions{Filter: HasData("events:expired")})), 0)
			random := rand.New(rand.NewPCG(1, 2))
			for range 60 {
				family := []string{"members", "events"}[random.IntN(2)]
				live := map[string][]int64{"members": times[:3], "events": times[:4]}[family]
				versions, minTime := 1+random.IntN(6), []int64{0, times[random.IntN(6)]}[random.IntN(2)]
				maxTime := []int64{math.MaxInt64, max(times[random.IntN(6)], minTime+1)}[random.IntN(2)]
				var want, got, paged []string
				for _, at := range live {
					if at >= minTime && at < maxTime && len(want) < versions {
						want = append(want, fmt.Sprint("x@", at))
					}
				}
				request := DataRequest{Columns: []Column{{Name: family, MaxVersions: versions}}, MinTime: minTime, MaxTime: maxTime}
				for _, row := range scanRows(t, tbl, request, ReadOptions{}) {
					got = append(got, strings.Fields(cellNames(row, family))...)
				}
				request.Columns[0].PageSize = 2
				for _, row := range scanRows(t, tbl, request, ReadOptions{}) {
					for c, err := range row.Paged(t.Context(), family) {
						paged = append(paged, cellName(must(c, err)))
					}
				}
				equal(t, got, want)
				equal(t, paged, want)
			}
		}
	})
}

func TestPagingAWideRow(t *testing.T) {
	const width = 3000
	puts := []Put{put(1, "info:zip", 1, 7)}
	for i := range width {
		puts = append(puts, put(1, fmt.Sprintf("members:%05d", i), 1, fmt.Sprint(i)))
	}
	request := DataRequest{Columns: []Column{{Name: "info:zip"}, {Name: "members", PageSize: 250}}}
	walk := func(t *testing.T, row Row, pageSize int) {
		equal(t, row.batch.cells.NumCells(), 2)
		equal(t, must(row.Cell("info", "zip").Int()), 7)
		n := 0
		for c, err := range row.Paged(t.Context(), "members") {
			if check(t, err); must(c.Text()) != fmt.Sprint(n) || c.row.batch.cells.NumCells() > pageSize {
				t.Fatalf("cell %d is %s, in a page of %d", n, c.Qualifier(), c.row.batch.cells.NumCells())
			}
			n++
		}
		equal(t, n, width)
		for _, err := range row.Paged(t.Context(), "info:zip") {
			fails(t, err, "no entry")
		}
		defer func() { fails(t, fmt.Errorf("%v", recover()), "Row.Paged") }()
		row.Family("members").Len()
	}
	tabletest.Run(t, func(t *testing.T, url string) {
		walk(t, scanRows(t, createHomes(t, url, puts...), request, ReadOptions{})[0], 250)
	})
	walk(t, literalRow(t, request, puts...), width)
}
