package kiji

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
)

// view is a request bound to a table: all that its rows share.
type view struct {
	*codec
	request   DataRequest
	families  []*familyView
	selectors []table.Column
	// decoders are shared by like columns, which keeps a wide row's in the cache.
	decoders map[string]*cell.Decoder
	// literal holds every cell of the rows that NewRows made.
	literal *table.Batch
	// share returns the text by which any process finds the view.
	share func() string
}

// familyView is the requested part of a family.
type familyView struct {
	*layout.Family
	end   string      // the stored qualifier that follows the family's; empty if none does
	entry *entry      // set if the whole family is requested
	whole *columnView // set if that family is a map

	// Otherwise the requested columns:
	columns []*columnView // in stored order
	byName  map[string]*columnView

	selectors []table.Column
	paged     bool // some of the cells are left in the store
}

// columnView is a requested column, or a whole map family.
type columnView struct {
	family    *familyView
	qualifier string
	stored    string
	rank      int // the cell's position in a row that has one cell of each column before it
	decoder   *cell.Decoder
	entry     *entry
	// Made beforehand, so that reporting them allocates nothing:
	missing, null error
}

// entry is a Column of the request.
type entry struct {
	Column
	selectors []table.Column
}

func newView(c *codec, request DataRequest) (*view, error) {
	request.Columns = slices.Clone(request.Columns)
	v := &view{codec: c, request: request, decoders: map[string]*cell.Decoder{}}
	v.share = sync.OnceValue(v.register)
	if request.MinTime < 0 || request.MaxTime != 0 && request.MaxTime <= request.MinTime {
		return nil, fmt.Errorf("the time range [%d, %d) is negative or empty", request.MinTime, request.MaxTime)
	}
	for _, column := range request.Columns {
		if err := v.add(column); err != nil {
			return nil, fmt.Errorf("cannot request %s: %w", column.Name, err)
		}
	}
	if len(request.Columns) == 0 {
		for _, f := range c.instance.Physical(c.layout).Families {
			v.selectors = append(v.selectors, table.Column{Family: f.Name, Versions: 1, Limit: 1, StripValues: true})
		}
	}
	rank := 0
	for _, f := range slices.SortedFunc(slices.Values(v.families), func(a, b *familyView) int {
		return strings.Compare(a.Stored+"\x00"+a.Prefix, b.Stored+"\x00"+b.Prefix)
	}) {
		slices.SortFunc(f.columns, func(a, b *columnView) int { return strings.Compare(a.stored, b.stored) })
		for _, column := range f.columns {
			column.rank = rank
			rank++
		}
		v.selectors = append(v.selectors, f.merged()...)
	}
	return v, nil
}

// merged returns the family's selectors: one, if they name all its columns alike,
// since a store tests each selector against each cell.
func (f *familyView) merged() []table.Column {
	const few = 8
	if len(f.selectors) <= few || len(f.columns) != len(f.Columns) || f.paged {
		return f.selectors
	}
	all := table.Column{Family: f.Stored, Qualifiers: table.Prefix([]byte(f.Prefix)), Versions: f.selectors[0].Versions}
	for _, c := range f.columns {
		if c.entry.Filter.terms != nil || c.entry.selectors[0].Versions != all.Versions {
			return f.selectors
		}
	}
	return []table.Column{all}
}

func (v *view) add(column Column) error {
	if !utf8.ValidString(column.Name) {
		return errors.New("the name is not UTF-8")
	}
	familyName, qualifier := splitName(column.Name)
	family, err := v.layout.Family(familyName)
	if err != nil {
		return err
	}
	columns := family.All()
	if qualifier != "" {
		found, err := v.layout.Column(familyName, qualifier)
		if err != nil {
			return err
		}
		if columns = []*layout.Column{found}; found != family.Map {
			qualifier = found.Name
		}
	}
	f := v.family(family.Name)
	if f == nil {
		f = &familyView{Family: family, end: string(table.Prefix([]byte(family.Prefix)).End), byName: map[string]*columnView{}}
		v.families = append(v.families, f)
	} else if f.entry != nil || qualifier == "" || f.byName[qualifier] != nil {
		return errors.New("another entry of the request already has some of its cells")
	}
	e := &entry{Column: column}
	if e.selectors, err = column.selectors(family, qualifier); err != nil {
		return err
	}
	f.paged = f.paged || column.PageSize > 0
	for _, s := range e.selectors {
		if column.PageSize > 0 {
			s.Limit = 1 // one cell shows that the row has any
		}
		f.selectors = append(f.selectors, s)
	}
	if qualifier == "" {
		f.entry = e
	}
	return v.addColumns(f, e, columns, qualifier)
}

func (v *view) addColumns(f *familyView, e *entry, columns []*layout.Column, qualifier string) error {
	override, err := e.override()
	if err != nil {
		return err
	}
	for _, column := range columns {
		c := &columnView{family: f, qualifier: column.Name, stored: column.Stored, entry: e}
		if column == f.Map {
			c.qualifier, c.stored = qualifier, column.Stored+qualifier
		}
		spec, _ := json.Marshal(column.Schema) // plain fields cannot fail
		kind := string(spec) + e.As
		if v.decoders[kind] == nil {
			if v.decoders[kind], err = cell.NewDecoder(column.Schema, v.instance, override); err != nil {
				return err
			}
		}
		c.decoder = v.decoders[kind]
		name := joinName(f.Name, c.qualifier)
		c.missing, c.null = fmt.Errorf("%s: %w", name, ErrMissing), fmt.Errorf("%s: %w", name, ErrNull)
		if c.qualifier == "" {
			f.whole = c
		} else {
			f.columns, f.byName[c.qualifier] = append(f.columns, c), c
		}
	}
	return nil
}

func (v *view) time() table.TimeRange {
	if v.request.MaxTime > table.MaxTimestamp {
		return table.TimeRange{Start: v.request.MinTime}
	}
	return table.TimeRange{Start: v.request.MinTime, End: v.request.MaxTime}
}

// family returns the requested family with a name or alias, or nil.
func (v *view) family(name string) *familyView {
	for _, f := range v.families {
		if f.Name == name {
			return f
		}
	}
	if aliased := v.layout.Lookup(name); aliased != nil && aliased.Name != name {
		return v.family(aliased.Name)
	}
	return nil
}

// column returns the requested column that holds a qualifier or alias, or nil.
func (f *familyView) column(qualifier string) *columnView {
	switch {
	case f == nil:
		return nil
	case f.whole != nil:
		return f.whole
	case len(f.columns) == 1 && f.columns[0].qualifier == qualifier:
		return f.columns[0]
	}
	if c := f.byName[qualifier]; c != nil {
		return c
	}
	if aliased := f.Lookup(qualifier); aliased != nil {
		return f.byName[aliased.Name]
	}
	return nil
}

// shows reports whether a Row would show a stored cell.
func (v *view) shows(family string, qualifier []byte) bool {
	return slices.ContainsFunc(v.families, func(f *familyView) bool {
		return f.Stored == family && (f.whole != nil && f.LookupStored(qualifier) != nil ||
			slices.ContainsFunc(f.columns, func(c *columnView) bool { return c.stored == string(qualifier) }))
	})
}

// viewRef is what travels in place of a view.
type viewRef struct {
	Table   tableRef
	Request DataRequest
}

// views holds this process's views by the JSON of their viewRef.
var views struct {
	sync.RWMutex
	byRef map[string]*view
}

func (v *view) register() string {
	text, _ := json.Marshal(viewRef{v.codec.share(), v.request}) // newView has checked the request
	views.Lock()
	defer views.Unlock()
	if views.byRef == nil {
		views.byRef = map[string]*view{}
	}
	views.byRef[string(text)] = v
	return string(text)
}

// findView returns the view that was shared as text.
func findView(text []byte) (*view, error) {
	views.RLock()
	v := views.byRef[string(text)]
	views.RUnlock()
	if v != nil {
		return v, nil
	}
	var ref viewRef
	if err := json.Unmarshal(text, &ref); err != nil {
		return nil, err
	}
	c, err := ref.Table.codec()
	if err != nil {
		return nil, err
	}
	if v, err = newView(c, ref.Request); err == nil {
		v.share()
	}
	return v, err
}
