package kiji

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// The vectors are results recorded from KijiSchema. This file has those that need
// no store, and vectors_store_test.go the others.

type hexBytes []byte

func (h *hexBytes) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode([]byte{}, text)
	return err
}

// vector has what all cases have.
type vector struct{ ID, Error string }

func (v vector) id() string { return v.ID }

// failed checks err against the case, and reports whether the case ends there.
func (v vector) failed(t *testing.T, err error) bool {
	t.Helper()
	if (err != nil) != (v.Error != "") {
		t.Fatalf("error %v, want %q", err, v.Error)
	}
	return err != nil
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func fails(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want %q", err, want)
	}
}

// parsed returns JSON as a value that compares without regard to member order.
func parsed(text []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(text))
	d.UseNumber()
	if err := d.Decode(&v); err != nil {
		panic(fmt.Sprintf("%s: %v", text, err))
	}
	return v
}

func section[T any](t testing.TB, name string) (v T) {
	t.Helper()
	var file map[string]json.RawMessage
	check(t, json.Unmarshal(must(os.ReadFile(outside.Shared(t, "vectors/kiji.json"))), &file))
	check(t, json.Unmarshal(file[name], &v))
	return v
}

func eachVector[T interface{ id() string }](t *testing.T, name string, test func(*testing.T, T)) {
	t.Helper()
	cases := section[[]T](t, name)
	if len(cases) == 0 {
		t.Fatalf("no vectors named %s", name)
	}
	for _, c := range cases {
		t.Run(c.id(), func(t *testing.T) { test(t, c) })
	}
}

func vectorDesc(t testing.TB, name string) *layout.Desc {
	t.Helper()
	if strings.HasSuffix(name, ".json") {
		return must(layout.Parse(name, must(os.ReadFile(outside.Shared(t, "samples/kiji-layouts/"+name)))))
	}
	return must(layout.Parse(name, section[map[string]json.RawMessage](t, "layouts")[name]))
}

func vectorKeys(format json.RawMessage) *entity.Format {
	return must(layout.New(must(layout.Parse("keys", fmt.Appendf(nil, "{name:'t',version:'layout-1.5',keys_format:%s}", format))))).Keys()
}

// stored returns a descriptor as the meta table holds it, with every field.
func stored(d *layout.Desc) map[string]any {
	schema := descriptor.Layout()
	return parsed(must(schema.AppendJSON(nil, must(descriptor.Encode(nil, schema, d))))).(map[string]any)
}

func TestVectorsAreAllRun(t *testing.T) {
	var file map[string]json.RawMessage
	check(t, json.Unmarshal(must(os.ReadFile(outside.Shared(t, "vectors/kiji.json"))), &file))
	source := string(must(os.ReadFile("vectors_test.go"))) + string(must(os.ReadFile("vectors_store_test.go")))
	for name := range file {
		if name != "about" && name != "job_specs" && !strings.Contains(source, `(t, "`+name+`"`) { // package pipelines runs the job specs
			t.Errorf("no test runs the vectors named %s", name)
		}
	}
}

func TestURIVectors(t *testing.T) {
	type uriVector struct {
		vector
		URI, Instance, Table, Printed string
		Hosts, Columns                []string
		Port                          int
	}
	eachVector(t, "uris", func(t *testing.T, v uriVector) {
		u, err := ParseURI(v.URI)
		if v.failed(t, err) {
			return
		}
		equal(t, must(ParseURI(u.String())), u)
		if u.Hosts == nil {
			u.Hosts = []string{"localhost"} // what .env meant to the recorder
		}
		if v.Hosts[0] == "(zk1" { // Kiji takes the parentheses for parts of the names
			v.Hosts, v.Printed = []string{"zk1", "zk2"}, "kiji://(zk1,zk2):2181/prod/"
		}
		equal(t, fmt.Sprint(u.Hosts, u.Port, u.Instance, u.Table, u.Columns), fmt.Sprint(v.Hosts, v.Port, v.Instance, v.Table, v.Columns))
		equal(t, u.String(), v.Printed)
	})
}

type idVector struct {
	vector
	Format              json.RawMessage `json:"keys_format"`
	Key                 hexBytes        `json:"row_key_hex"`
	Components, Decoded []json.RawMessage
	Shell, Flag         string
}

func components(list []json.RawMessage) (values []any) {
	for _, text := range list {
		switch v := parsed(text).(type) {
		case json.Number:
			values = append(values, must(v.Int64()))
		case map[string]any:
			values = append(values, must(hex.DecodeString(v["hex"].(string))))
		default:
			values = append(values, v)
		}
	}
	return values
}

func (v idVector) checkDecoding(t *testing.T) {
	keys := vectorKeys(v.Format)
	id := keys.FromKey(v.Key)
	got, err := id.Components()
	if v.Decoded == nil && v.Error == "" {
		if !errors.Is(err, entity.ErrIrreversible) {
			t.Errorf("components %v, error %v", got, err)
		}
	} else if v.failed(t, err) {
		return
	}
	for i, c := range got {
		if n, ok := c.(int32); ok {
			got[i] = int64(n)
		}
	}
	equal(t, got, components(v.Decoded))
	if v.Shell != "" {
		equal(t, id.String(), v.Shell)
	}
}

func TestEntityIDVectors(t *testing.T) {
	eachVector(t, "entity_ids", func(t *testing.T, v idVector) {
		keys := vectorKeys(v.Format)
		if id, err := keys.New(components(v.Components)...); !v.failed(t, err) {
			equal(t, id.Key(), v.Key)
			equal(t, must(keys.Parse(id.String())).Key(), v.Key)
			v.checkDecoding(t)
		}
	})
	eachVector(t, "row_key_decoding", func(t *testing.T, v idVector) { v.checkDecoding(t) })
	eachVector(t, "entity_id_flags", func(t *testing.T, v idVector) {
		if id, err := vectorKeys(v.Format).Parse(v.Flag); !v.failed(t, err) {
			if strings.Contains(v.Flag, "url:") { // Kiji leaves the prefix in the key
				v.Key = bytes.TrimPrefix(v.Key, []byte("url:"))
			}
			equal(t, id.Key(), v.Key)
		}
	})
}

func TestColumnNameVectors(t *testing.T) {
	type nameVector struct {
		vector
		Layout, Column, Family, Qualifier, Text string
		Number                                  int
	}
	eachVector(t, "column_ids", func(t *testing.T, v nameVector) {
		desc := vectorDesc(t, "house")
		desc.Groups[0].ID = v.Number
		equal(t, must(layout.New(desc)).Families()[0].Stored, v.Text)
	})
	sensible := map[string][2]string{"house_identity members": {"main", "members:"}, "aliased info:nick": {"B", "B:B"}}
	eachVector(t, "column_names", func(t *testing.T, v nameVector) {
		if want, crashes := sensible[v.Layout+" "+v.Column]; crashes {
			v.Family, v.Qualifier, v.Error = want[0], want[1], ""
		}
		var family, qualifier string
		l, err := layout.New(vectorDesc(t, v.Layout))
		if err == nil {
			family, qualifier, err = toStored(l, v.Column)
		}
		if !v.failed(t, err) {
			equal(t, family+" "+qualifier, v.Family+" "+v.Qualifier)
		}
	})
	eachVector(t, "column_name_decoding", func(t *testing.T, v nameVector) {
		column, ok := fromStored(must(layout.New(vectorDesc(t, v.Layout))), v.Family, v.Qualifier)
		equal(t, ok, v.Error == "")
		equal(t, column, v.Column)
	})
}

func physicalNames(l *layout.Layout) map[string][]string {
	names := map[string][]string{}
	for _, c := range l.Columns() {
		if c == c.Family.Map {
			names[c.String()+":*"] = []string{c.Family.Stored, c.Stored + "*"}
		} else {
			names[c.String()] = []string{c.Family.Stored, c.Stored}
		}
	}
	return names
}

func TestLayoutVectors(t *testing.T) {
	type layoutVector struct {
		vector
		Layout, Reference, Text string
		LayoutID                string `json:"layout_id"`
		Physical                map[string][]string
		Record                  string          `json:"keys_format_record"`
		Keys                    json.RawMessage `json:"keys_format"`
	}
	eachVector(t, "layout_ids", func(t *testing.T, v layoutVector) {
		l, err := layout.New(vectorDesc(t, v.Layout))
		if v.Reference != "" {
			l, err = must(layout.New(vectorDesc(t, v.Reference))).Update(vectorDesc(t, v.Layout))
		}
		check(t, err)
		equal(t, l.ID(), v.LayoutID)
		equal(t, physicalNames(l), v.Physical)
	})
	eachVector(t, "layout_parsing", func(t *testing.T, v layoutVector) {
		desc, err := layout.Parse("t.json", []byte(v.Text))
		if err == nil {
			_, err = layout.New(desc)
		}
		if v.failed(t, err) {
			fails(t, err, "t.json:1: ")
			return
		}
		equal(t, desc.Keys.RowKeyFormat2 != nil, v.Record == "RowKeyFormat2")
		equal(t, stored(desc)["keys_format"], parsed(v.Keys))
	})
}

func TestSchemaVectors(t *testing.T) {
	type schemaVector struct {
		vector
		Schema   string
		Text     string `json:"hashed_text"`
		MD5, Hex hexBytes
		Number   uint64
	}
	eachVector(t, "varints", func(t *testing.T, v schemaVector) { equal(t, binary.AppendUvarint(nil, v.Number), v.Hex) })
	eachVector(t, "schema_hashes", func(t *testing.T, v schemaVector) {
		s := must(avro.Parse(v.Schema))
		hash := s.Hash()
		equal(t, s.String(), v.Text)
		equal(t, slices.Clone(hash[:]), v.MD5)
	})
}

// toStored translates a column as a request does. A bare family gives the prefix
// of its stored qualifiers.
func toStored(l *layout.Layout, column string) (family, qualifier string, err error) {
	name, qualifier := splitName(column)
	f, err := l.Family(name)
	if err != nil {
		return "", "", err
	}
	if qualifier == "" {
		return f.Stored, f.Prefix, nil
	}
	_, qualifier, err = (&codec{layout: l}).column(column)
	return f.Stored, qualifier, err
}

// fromStored is the inverse of toStored.
func fromStored(l *layout.Layout, family, qualifier string) (column string, ok bool) {
	c := storedAs(l, &layout.Column{Family: &layout.Family{Stored: family}, Stored: qualifier})
	if c == nil {
		return "", false
	}
	return joinName(c.String(), qualifier[len(c.Stored):]), true
}
