package codec

import (
	"bytes"
	"math"
	"math/big"
	"math/rand"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"
)

func noCustom(reflect.Type) *Custom { return nil }

type inner struct{ Tags map[string][]int16 }

type everything struct {
	B    bool
	I    int
	U    uint8
	F    float32
	C    complex128
	S    string
	Raw  []byte
	Pair [2]string
	P    *inner
	List []inner
}

type tree struct {
	Name string
	Kids []*tree
}

func TestValuesComeBackWhole(t *testing.T) {
	values := []any{
		tree{"a", []*tree{{Name: "b"}, nil, {Kids: []*tree{}}}},
		time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC),
		netip.MustParseAddr("10.0.0.1"),
		big.NewInt(-77),
		struct{ inner }{inner{map[string][]int16{"k": {1}}}},
		"\xff not UTF-8",
	}
	rng := rand.New(rand.NewSource(1))
	for range 100 {
		v, _ := quick.Value(reflect.TypeFor[everything](), rng)
		values = append(values, v.Interface())
	}
	for _, want := range values {
		c, err := ForValues(reflect.TypeOf(want), noCustom)
		if err != nil {
			t.Fatal(err)
		}
		data, err := c.Append(nil, want)
		if err != nil {
			t.Fatal(err)
		}
		got, err := c.Decode(data)
		clear(data)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
	}
}

func TestKeysAreEqualExactlyWhenTheirBytesAre(t *testing.T) {
	now, one, uno := time.Now(), 1, 1
	for _, c := range []struct {
		a, b  any
		equal bool
	}{
		{0.0, math.Copysign(0, -1), true},
		{math.NaN(), math.Float64frombits(0x7ff8000000000bad), true},
		{now, now.In(time.FixedZone("east", 3600)), true},
		{&one, &uno, true},
		{[]string{}, []string(nil), true},
		{[2]string{"ab", "c"}, [2]string{"a", "bc"}, false},
		{(*int)(nil), new(int), false},
		{now, now.Add(1), false},
	} {
		codec, err := ForKeys(reflect.TypeOf(c.a))
		if err != nil {
			t.Fatal(err)
		}
		a, _ := codec.Append(nil, c.a)
		b, _ := codec.Append(nil, c.b)
		if bytes.Equal(a, b) != c.equal {
			t.Errorf("%v and %v: got %x and %x", c.a, c.b, a, b)
		}
	}
}

func TestRefusedKeys(t *testing.T) {
	for want, key := range map[string]any{
		"field Tags: map[string][]int16 is a map": inner{},
		"field id of":    struct{ id int }{1},
		"kind interface": []any{},
	} {
		if _, err := ForKeys(reflect.TypeOf(key)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%T: got %v, want %s", key, err, want)
		}
	}
}
