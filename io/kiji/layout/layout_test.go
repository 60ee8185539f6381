package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/kiji/layout"
)

const users = `{
  name: 'users', version: 'layout-1.5',
  keys_format: {encoding: 'FORMATTED', components: [{name: 'id', type: 'STRING'}]},
  locality_groups: [{
    name: 'main', in_memory: false, compression_type: 'NONE',
    max_versions: 1, ttl_seconds: 60,
    families: [
      {name: 'info', columns: [ /* a comment */
        {name: 'name', aliases: ['nick'], column_schema: {type: 'INLINE', storage: 'FINAL', value: '"string"'}},
        {name: 'hits', column_schema: {type: 'COUNTER', storage: 'FINAL'}}]},
      {name: 'tags', map_schema: {type: 'CLASS', value: 'a.Tag'}}]}]
}`

func build(text string) (*layout.Layout, error) {
	desc, err := layout.Parse("users.json", []byte(text))
	if err != nil {
		return nil, err
	}
	return layout.New(desc)
}

func Example() {
	l, err := build(users)
	if err != nil {
		panic(err)
	}
	for _, name := range [][2]string{{"info", "nick"}, {"tags", "red"}} {
		column, err := l.Column(name[0], name[1])
		if err != nil {
			panic(err)
		}
		fmt.Println(column, "is stored in", column.Family.Stored, "under", column.Stored)
	}
	// Output:
	// info:name is stored in B under B:B
	// tags is stored in B under C:
}

type edit struct{ old, text, want string }

func (e edit) check(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), e.want) {
		t.Errorf("with %s: error %v, want %q", e.text, err, e.want)
	}
}

func TestErrorsNameTheFieldAndTheLine(t *testing.T) {
	for _, e := range []edit{
		{"max_versions: 1", "max_versions: 0", "users.json:6: locality_groups[0].max_versions: must be 1 or more"},
		{"max_versions: 1", "max_versions: '1'", "users.json:6: locality_groups[0].max_versions: expected an int"},
		{"max_versions: 1,", "", "users.json:4: locality_groups[0].max_versions: the field is missing"},
		{"ttl_seconds", "ttl", "users.json:6: locality_groups[0].ttl: unknown field; the fields are id, name"},
		{"'NONE'", "'ZIP'", "users.json:5: locality_groups[0].compression_type: expected one of NONE, GZ, LZO, SNAPPY"},
		{"type: 'STRING'", "type: 'TEXT'", "users.json:3: keys_format.components[0].type: expected one of"},
		{"components", "componets", "users.json:3: keys_format.componets: unknown field"},
		{"'FORMATTED',", "'FORMATTED', salt: {hash_size: 17},", "users.json:3: keys_format.salt.hash_size: must be from 1 to 16"},
		{"'hits'", "'nick'", `users.json:10: locality_groups[0].families[0].columns[1].name: "nick" is already in use`},
		{"'tags'", "'my tags'", `users.json:11: locality_groups[0].families[1].name: "my tags" is not a name`},
		{`'"string"'`, `'"strng"'`, `users.json:9: locality_groups[0].families[0].columns[0].column_schema.value: invalid Avro schema: unknown type "strng"`},
		{`'"string"'`, `'string'`, "needs quotes of its own"},
		{"'COUNTER', storage: 'FINAL'", "'COUNTER'", "users.json:10: locality_groups[0].families[0].columns[1].column_schema.storage"},
		{"'tags',", "'tags', id: -1,", "users.json:11: locality_groups[0].families[1].id"},
		{"'tags',", "'tags', delete: true,", "there is no tags to delete"},
		{"60,", "60", `users.json:7: expected "," or "}"`},
		{"'a.Tag'", "'a.Tag',", `users.json:11: remove the comma`},
	} {
		_, err := build(strings.Replace(users, e.old, e.text, 1))
		e.check(t, err)
	}
}

func TestUpdateRules(t *testing.T) {
	update := func(from string, e edit) error {
		current, err := build(from)
		if err != nil {
			t.Fatal(err)
		}
		desc, err := layout.Parse("next.json", []byte(strings.Replace("{reference_layout: '1',"+from[1:], e.old, e.text, 1)))
		if err != nil {
			t.Fatal(err)
		}
		_, err = current.Update(desc)
		return err
	}
	for _, e := range []edit{
		{"'1'", "'2'", `next.json:1: reference_layout: must be "1"`},
		{"'STRING'", "'LONG'", "next.json:3: keys_format: cannot change"},
		{"'hits'", "'views'", "next.json:8: locality_groups[0].families[0].columns: hits is missing"},
		{"'hits',", "'hits', id: 9,", "cannot change from 2"},
		{`'"string"'`, `'"bytes"'`, "a FINAL schema cannot change"},
		{"'COUNTER',", `'INLINE', value: '"long"',`, "cannot change from COUNTER"},
		{"'CLASS',", "'CLASS', storage: 'UID',", "cannot change from HASH"},
		{", map_schema: {type: 'CLASS', value: 'a.Tag'}", "", "between map and group"},
		{"'users',", "'users', column_name_translator: 'IDENTITY',", "cannot change from SHORT"},
	} {
		e.check(t, update(users, e))
	}
	rename := edit{"'hits',", "'views', renamed_from: 'hits',", "a new name would lose them"}
	if err := update(users, rename); err != nil {
		t.Error(err)
	}
	rename.check(t, update("{column_name_translator: 'IDENTITY',"+users[1:], rename))
}

// A layout that is accepted prints as one that is accepted and prints the same.
func FuzzLayout(f *testing.F) {
	f.Add(users)
	f.Add(`{name:"t",version:"layout-1.3",keys_format:{"org.kiji.schema.avro.RowKeyFormat2":{encoding:"RAW",salt:null}},locality_groups:[{name:"g",id:70,in_memory:true,max_versions:1,
		ttl_seconds:1,compression_type:"GZ",families:[{name:"f",map_schema:{type:"AVRO",default_reader:{uid:0},writers:[{json:'{"type":"enum","name":"E","symbols":["A"]}'}]}}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		l, err := build(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "users.json:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		printed := l.Desc().String()
		if again, err := build(printed); err != nil || again.Desc().String() != printed {
			t.Fatalf("%s does not read back: %v", printed, err)
		}
		stored := map[[2]string]*layout.Column{}
		for _, c := range l.Columns() {
			place := [2]string{c.Family.Stored, c.Stored}
			if other := stored[place]; other != nil || c.Family.LookupStored([]byte(c.Stored)) != c {
				t.Fatalf("%s is stored where %v is", c, other)
			}
			stored[place] = c
		}
	})
}
