package entity_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/sheaf/sheaf/io/kiji/entity"
)

var formatted = &entity.Format{Encoding: entity.Formatted, RowKeyFormat2: &entity.RowKeyFormat2{
	Salt: &entity.Salt{HashType: "MD5", HashSize: 2}, RangeScanStart: 1, NullableStart: 1,
	Components: []entity.Component{{Name: "user", Type: entity.String}, {Name: "day", Type: entity.Integer}, {Name: "n", Type: entity.Long}},
}}

func Example() {
	id, err := formatted.Parse("['alice', 7]")
	fmt.Printf("%v is stored as %x %v\n", id, id.Key(), err)
	fmt.Println(id.Int(1))
	// Output:
	// ['alice', 7, null] is stored as 6384616c6963650080000007 <nil>
	// 7 <nil>
}

func TestKeysSortAsTheirNumbersDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		a, b := int32(random.Uint32())>>random.IntN(32), int32(random.Uint32())>>random.IntN(32)
		m, n := int64(random.Uint64()), int64(random.Uint64())
		x, _ := formatted.New("u", a, m)
		y, _ := formatted.New("u", b, n)
		components, err := x.Components()
		if bytes.Compare(x.Key(), y.Key()) != cmp.Or(cmp.Compare(a, b), cmp.Compare(m, n)) || !reflect.DeepEqual(components, []any{"u", a, m}) {
			t.Fatalf("%v and %v: %v", x, y, err)
		}
	}
}

// Any stored key prints in a spelling that reads back as the same id.
func FuzzID(f *testing.F) {
	formats := []*entity.Format{
		formatted,
		{Encoding: entity.Raw, RowKeyFormat: &entity.RowKeyFormat{}},
		{Encoding: entity.Raw, RowKeyFormat2: &entity.RowKeyFormat2{}},
		{Encoding: entity.Hash, RowKeyFormat: &entity.RowKeyFormat{}},
		{Encoding: entity.HashPrefix, RowKeyFormat: &entity.RowKeyFormat{HashSize: 2}},
	}
	for _, seed := range []string{"\x0c\xc1a'\"\\\n\x00\x80\x00\x00\x01", "hex:00", "kiji=['a', 2]", "hbase=url:a%20b", "\x00\x00\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, key []byte) {
		for _, format := range formats {
			if id, err := format.Parse(string(key)); err == nil {
				if again, err := format.Parse(id.String()); err != nil || again.String() != id.String() {
					t.Fatalf("%s: %v reads back as %v, %v", format, id, again, err)
				}
			}
			id := format.FromKey(key)
			again, err := format.Parse(id.String())
			want, undecodable := id.Components()
			got, _ := again.Components()
			if err != nil || !reflect.DeepEqual(got, want) || (undecodable != nil || format.HashLen() == 0) && !bytes.Equal(again.Key(), key) {
				t.Fatalf("%s: %x prints as %v, which reads as %x, %v", format, key, id, again.Key(), err)
			}
		}
	})
}
