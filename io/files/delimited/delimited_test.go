package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// readAll gives the header and then each record, or its line and fault.
func readAll(src io.Reader, opts Options, size int) ([][]string, error) {
	r, err := NewReader(src, opts)
	if err != nil {
		return nil, err
	}
	rows := [][]string{r.Header.Names}
	for {
		b, err := r.Next(nil, size)
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, err
		}
		for s := r.Header.Scan(b); s.Next(); {
			if s.Err() != nil {
				rows = append(rows, []string{fmt.Sprintf("%d: %v", s.Line(), s.Err())})
			} else {
				rows = append(rows, s.Strings())
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("id\tcrop\r\n1\t\"blé\"\r\n2\trye\r\n")
	want := [][]string{{"id", "crop"}, {"1", "blé"}, {"2", "rye"}}
	for name, text := range map[string]string{
		"clean":        "id,crop\n1,blé\n2,rye\n",
		"bom and crlf": "\ufeff\"id\",\"crop\"\r\n1,\"blé\"\r\n2,rye",
		"cr":           "id,crop\r1,blé\r2,rye\r",
		"cr cr lf":     "id,crop\r\r\n1,\"blé\"\r\r\n2,rye\r\r\n",
		"semicolons":   "id;crop\n1;blé\n2;rye\n",
		"bars":         "id|crop\n1|blé\n2|rye\n",
		"sep line":     "sep=:\nid:crop\n1:blé\n2:rye\n",
		"utf-16":       utf16,
		"blank rows":   "\n,\nid,crop\n\n1,blé\n,\n\"\",\"\"\n  \n2,rye\n\n",
		"title":        "Harvest\n\nid,crop\n1,blé\n2,rye\n",
		"padded title": "Harvest;\nby plot;\n;\nid;crop\n1;blé\n2;rye\n",
	} {
		for _, opts := range []Options{{Dialect: CSV, Want: []string{"ID"}}, {}} {
			got, err := readAll(strings.NewReader(text), opts, 7)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%s, %+v: %v\n%s", name, opts, err, diff)
			}
		}
	}
}

func TestRecords(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"a,b\n1,\"x\n2,y\"\n3,6\" nail\n", Options{}, `[["a" "b"] ["1" "x\n2,y"] ["3" "6\" nail"]]`},
		{"a\tb\n1\t\"open\n2\t\n", Options{Dialect: TSV}, `[["a" "b"] ["1" "\"open"] ["2" ""]]`},
		{"\"a\"\t\"b\"\n1\t\"x\ty\"\n", Options{Dialect: TSV}, `[["a" "b"] ["1" "x\ty"]]`},
		{"a,b\n1,\"x\ny\"\n1,2,3\n4,5\n", Options{}, `[["a" "b"] ["1" "x\ny"] ["4: expected 2 fields, found 3"] ["4" "5"]]`},
		{"a,b\n1,\"x\n", Options{}, `[["a" "b"] ["2: a quoted field is never closed"]]`},
		{"a\n1\n2;3\n4\n", Options{Dialect: CSV}, `[["a"] ["1"] ["2;3"] ["4"]]`},
		{"7;x\n8;y\n", Options{NoHeader: true}, `[["1" "2"] ["7" "x"] ["8" "y"]]`},
		{"x,y\na,b\n1,2\n", Options{SkipLines: 1}, `[["a" "b"] ["1" "2"]]`},
		{"a,b\n1,bl\xe9\n", Options{Encoding: "latin1"}, `[["a" "b"] ["1" "blé"]]`},
		{"", Options{Want: []string{"id"}}, `[[]]`},
	} {
		for size := 1; size < 40; size++ {
			rows, err := readAll(strings.NewReader(c.text), c.opts, size)
			if got := fmt.Sprintf("%q", rows); err != nil || got != c.want {
				t.Fatalf("%q in blocks of %d: got %s, %v; want %s", c.text, size, got, err, c.want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"a;b\n1;2\n":            `line 1: no column "id"; the columns are "a", "b"`,
		"a,b\nid,2\n3,4\n":      `line 1: no column "id"; the columns are "a", "b"`,
		"Id,ID\n1,2\n":          `line 1: columns 1 and 2 are both named "id"`,
		"i\x00d\x00\n\x00":      "not UTF-8",
		"id,b\n1,bl\xe9\n":      "2: the text is not UTF-8",
		"id,b\n1,\"x\"y\n2,3\n": "2: text follows the closing quote",
	} {
		rows, err := readAll(strings.NewReader(text), Options{Dialect: CSV, Want: []string{"id"}}, 64)
		if got := fmt.Sprint(rows, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestOverlongRecord(t *testing.T) {
	text := "a,b\n1,2\n3,\"" + strings.Repeat("x\n", MaxRecord/2+1)
	_, err := readAll(strings.NewReader(text), Options{Dialect: CSV}, 1<<20)
	if err == nil || !strings.Contains(err.Error(), "line 3: the record is longer") {
		t.Errorf("got %v", err)
	}
}

func TestReadErrorIsNotAnEnd(t *testing.T) {
	text := "a,b\n" + strings.Repeat("1,2\n", headSize) + "3,cut sh"
	rows, err := readAll(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF)), Options{}, 1000)
	if !errors.Is(err, io.ErrUnexpectedEOF) || len(rows) != 1+headSize {
		t.Errorf("got %d rows and %v", len(rows), err)
	}
}

func noise(rng *rand.Rand, n int) string {
	var b strings.Builder
	for range rng.IntN(n) {
		b.WriteString([]string{`"`, `"`, ",", "\n", "\r", "a", "é", "¢Ċ¬"}[rng.IntN(8)])
	}
	return b.String()
}

func TestWrittenRecordsReadBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		want := [][]string{{"a", "b", "c"}}
		for range rng.IntN(30) {
			want = append(want, []string{noise(rng, 6), "v" + noise(rng, 80), noise(rng, 3)})
		}
		var text []byte
		for _, values := range want {
			text, _ = CSV.AppendRecord(text, values...)
		}
		got, err := readAll(bytes.NewReader(text), Options{Dialect: CSV}, 1+rng.IntN(200))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%q: %v\n%s", text, err, diff)
		}
	}
	if _, err := TSV.AppendRecord(nil, "a\tb"); !errors.Is(err, ErrUnwritable) {
		t.Errorf("a tab in TSV: got %v", err)
	}
}

// FuzzBlockSize checks that where blocks are cut changes nothing, even in malformed text.
func FuzzBlockSize(f *testing.F) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		f.Add("a,b\n"+noise(rng, 100), uint8(rng.IntN(60)))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		want, wantErr := readAll(strings.NewReader(text), Options{Dialect: CSV}, len(text)*4+9)
		got, err := readAll(strings.NewReader(text), Options{Dialect: CSV}, int(size))
		if diff := cmp.Diff(want, got); diff != "" || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("%q: %v, %v\n%s", text, err, wantErr, diff)
		}
	})
}

func BenchmarkScanner(b *testing.B) {
	data := bytes.Repeat([]byte("1234567,\"Smith, Ann\",2024-01-02,19.99\n765,plain text here,2023-11-30,5\n"), 10000)
	h := Header{Dialect: CSV, Names: make([]string, 4)}
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		for s := h.Scan(Block{Data: data}); s.Next(); {
			_ = s.Field(0)
		}
	}
}

func TestASpaceAfterEverySeparator(t *testing.T) {
	for _, c := range []struct {
		text string
		keep bool
		want string
	}{
		{"id, name, town\n 1, Di Dunn,  Ely\n2,, \"Rye\"\n3, \"a, b\n", false, `["id" "name" "town"][" 1" "Di Dunn" " Ely"]["2" "" "Rye"]["3" "\"a" "b"]`},
		{"id, name\n1, Di\n", true, `["id" " name"]["1" " Di"]`},
		{"id, name,town\n1, Di, Ely\n", false, `["id" " name" "town"]["1" " Di" " Ely"]`},
		{"id,\" name\"\n1, Di\n", false, `["id" " name"]["1" " Di"]`},
	} {
		r, err := NewReader(strings.NewReader(c.text), Options{KeepPadding: c.keep})
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%q", r.Header.Names)
		block, err := r.Next(nil, 1<<10)
		for s := r.Header.Scan(block); s.Next(); {
			got += fmt.Sprintf("%q", s.Strings())
		}
		if err != nil || got != c.want {
			t.Errorf("%q: got %s, %v", c.text, got, err)
		}
	}
}
