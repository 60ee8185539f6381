package row_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/ryatest"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func Example() {
	s := term.Statement{Subject: term.IRI("urn:x:s"), Predicate: term.IRI("urn:x:p"), Object: term.Typed("+007", term.XSD+"integer")}
	key, err := new(row.Encoder).Encode(&s)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%q\n", key.AppendRow(nil, row.PO, false))
	// Output: "urn:x:p\x0080000007\x00urn:x:s\x01\x05"
}

var hashings = map[string]bool{"plain": false, "hashed": true}

func encode(t testing.TB, s *term.Statement) *row.Key {
	t.Helper()
	k, err := new(row.Encoder).Encode(s)
	if err != nil {
		t.Fatalf("%v: %v", s, err)
	}
	return k
}

func decode(k row.Key, b []byte, layout row.Layout, hashed bool) (s term.Statement, err error) {
	if err = k.ParseRow(b, layout, hashed); err == nil {
		err = new(row.Decoder).Decode(&k, &s)
	}
	return s, err
}

func TestRowsAreRyas(t *testing.T) {
	wrongValue := []string{"boolean-one", "lang-ill-formed"}
	vectors, _ := ryatest.Recorded(t)
	for _, v := range vectors {
		s := v.Statement(t)
		k := encode(t, &s)
		if v.Outcome == "exact" && k.Original != "" {
			t.Errorf("%s: an exact row needs the original %q", v.ID, k.Original)
		}
		for name, rows := range v.Rows {
			for layout, want := range rows {
				got := k.AppendRow(nil, row.Layout(layout), hashings[name])
				if bytes.Equal(got, want) == slices.Contains(wrongValue, v.ID) {
					t.Errorf("%s, %s %s: wrote %q; Rya wrote %q", v.ID, name, layout, got, want)
				}
				if k.Context != string(v.Cell.CF) || row.IsHashed(want, row.Layout(layout)) != (hashings[name] && layout != "osp") {
					t.Errorf("%s, %s %s: wrong context or hashing", v.ID, name, layout)
				}
			}
		}
	}
}

func TestRyasRowsReadBack(t *testing.T) {
	vectors, _ := ryatest.Recorded(t)
	for _, v := range vectors {
		want := ryatest.Quad(t, v.NQuad)
		switch {
		case v.ID == "double-2e23": // Java prints more digits than the value needs
			want.Object.Value = "2.0E23"
		case v.Outcome == "changed":
			want = ryatest.Quad(t, v.ReadBack["spo"].NQuad)
		}
		for name, rows := range v.Rows {
			for layout, b := range rows {
				if got, err := decode(row.Key{Context: string(v.Cell.CF)}, b, row.Layout(layout), hashings[name]); got != want {
					t.Errorf("%s, %s %s: read %v, %v, want %v", v.ID, name, layout, got, err, want)
				}
			}
		}
	}
}

func roundTrip(t *testing.T, s term.Statement, k *row.Key) {
	t.Helper()
	s.Metadata = term.Metadata{}
	for _, layout := range row.Layouts() {
		for _, hashed := range hashings {
			got, err := decode(row.Key{Context: k.Context, Original: k.Original}, k.AppendRow(nil, layout, hashed), layout, hashed)
			if got != s {
				t.Fatalf("%s: %#v came back as %#v, %v", layout, s, got, err)
			}
		}
	}
}

func TestNothingIsLost(t *testing.T) {
	all := ryatest.Statements(1, 2000)
	vectors, _ := ryatest.Recorded(t)
	for _, v := range vectors {
		all = append(all, v.Statement(t))
	}
	for _, s := range all {
		roundTrip(t, s, encode(t, &s))
	}
}

// These bytes are in users' tables.
func TestStoredFormsStay(t *testing.T) {
	iri := term.IRI("a:")
	for want, object := range map[string]term.Term{
		"urn:org.apache.rya/bnode/2012/07#b \x13": term.Blank("b"),
		"a \x23":                    term.IRI("a"),
		"a: \x33":                   term.Typed("a:", term.XSDAnyURI),
		"1 \x431":                   term.Typed("1", term.XSD+"boolean"),
		"80000001 \x531":            term.Typed("1", term.XSD+"int"),
		"a@en--rtl \x63":            term.DirLang("a", "en", term.RTL),
		"AQECYToBAmE6AQJhOgAA \x73": term.Triple(iri, iri, iri),
	} {
		k := encode(t, &term.Statement{Subject: term.Blank("s"), Predicate: iri, Object: object, Graph: term.Blank("g")})
		if got := k.Object.Data + " " + k.Original; got != want {
			t.Errorf("%v is stored as %q, want %q", object, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	iri := term.IRI("urn:x:a")
	for _, s := range []term.Statement{
		{},
		{Subject: iri, Predicate: iri},
		{Subject: term.Literal("a"), Predicate: iri, Object: iri},
		{Subject: iri, Predicate: term.Blank("a"), Object: iri},
		{Subject: term.IRI("a:\x00"), Predicate: iri, Object: iri},
		{Subject: iri, Predicate: term.IRI("a:\x01"), Object: iri},
		{Subject: iri, Predicate: iri, Object: term.Typed("a", "a:\x01")},
		{Subject: iri, Predicate: iri, Object: term.Typed("a@en", term.RDFLangString)},
		{Subject: iri, Predicate: iri, Object: term.Lang("a", "e@n")},
		{Subject: iri, Predicate: iri, Object: iri, Graph: term.IRI("")},
	} {
		if _, err := new(row.Encoder).Encode(&s); err == nil {
			t.Errorf("%#v was accepted", s)
		}
	}
}

func TestWritable(t *testing.T) {
	vectors, _ := ryatest.Recorded(t)
	for _, v := range vectors {
		s := v.Statement(t)
		b, err := new(row.Encoder).AppendWritable(nil, &s)
		if err != nil || v.Outcome == "exact" && !bytes.Equal(b, v.Writable) {
			t.Errorf("%s: wrote %x, %v; Rya wrote %x", v.ID, b, err, v.Writable)
		}
		if v.ID == "blank-nodes" {
			skolem := ryatest.Quad(t, v.ReadBack["spo"].NQuad)
			s.Subject, s.Object, s.Graph = skolem.Subject, skolem.Object, skolem.Graph
		}
		var got term.Statement
		if err := new(row.Decoder).DecodeWritable(b, &got); err != nil || got != s {
			t.Errorf("%s: read %#v, %v, want %#v", v.ID, got, err, s)
		}
		for n := range b {
			if err := new(row.Decoder).DecodeWritable(b[:n], &got); !errors.Is(err, row.ErrCorrupt) {
				t.Errorf("%s cut at %d: %v", v.ID, n, err)
			}
		}
	}
}

// FuzzDecode checks that whatever can be read can be stored again unchanged.
func FuzzDecode(f *testing.F) {
	vectors, _ := ryatest.Recorded(f)
	for _, v := range vectors {
		f.Add([]byte(v.Rows["plain"]["po"]), "", uint8(1))
		f.Add([]byte(v.Rows["hashed"]["spo"]), "\x40x", uint8(3))
		f.Add([]byte(v.Writable), "", uint8(6))
	}
	f.Fuzz(func(t *testing.T, b []byte, original string, mode uint8) {
		s, err := decode(row.Key{Original: original}, b, row.Layouts()[mode%3], mode >= 3)
		if mode == 6 {
			err = new(row.Decoder).DecodeWritable(b, &s)
		}
		if err != nil {
			if !errors.Is(err, row.ErrCorrupt) {
				t.Fatal(err)
			}
			return
		}
		if k, err := new(row.Encoder).Encode(&s); err == nil {
			roundTrip(t, s, k)
		}
	})
}

func FuzzEncode(f *testing.F) {
	for _, o := range ryatest.Objects() {
		f.Add("urn:x:s", o.Value[:min(len(o.Value), 40)], o.Datatype, o.Language)
	}
	f.Fuzz(func(t *testing.T, node, lexical, datatype, language string) {
		s := term.Statement{Subject: term.Blank(node), Predicate: term.IRI(node), Object: term.Typed(lexical, datatype)}
		if language != "" {
			s.Object = term.Lang(lexical, language)
		}
		if k, err := new(row.Encoder).Encode(&s); err == nil {
			roundTrip(t, s, k)
		}
	})
}

func TestCodecDoesNotAllocate(t *testing.T) {
	vectors, _ := ryatest.Recorded(t)
	var e row.Encoder
	var d row.Decoder
	var b []byte
	for _, v := range vectors {
		in, out := v.Statement(t), new(term.Statement)
		allocations := testing.AllocsPerRun(10, func() {
			k, _ := e.Encode(&in)
			b = k.AppendRow(b[:0], row.PO, true)
			_ = errors.Join(k.ParseRow(b, row.PO, true), d.Decode(k, out))
		})
		if v.Outcome == "exact" && allocations > 0 {
			t.Errorf("%s: %v allocations", v.ID, allocations)
		}
	}
}
