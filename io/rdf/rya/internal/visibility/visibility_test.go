package visibility_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/visibility"
)

func Example() {
	reader := visibility.NewAuthorizations("hr", "eu")
	fmt.Println(reader.Allow([]byte("(ops|hr)&eu")), reader.Allow([]byte("ops")))
	fmt.Println(visibility.Check([]byte("ops&hr|eu")))
	// Output:
	// true false
	// bad visibility at character 7: & and | cannot be mixed without parentheses
}

type vector struct {
	Expression, Expected string
	Authorizations       []string
}

func vectors(t testing.TB) []vector {
	t.Helper()
	data, err := os.ReadFile("../../testdata/visibility.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Cases []vector }
	if err := json.Unmarshal(data, &file); err != nil || len(file.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	return file.Cases
}

func TestAgreesWithAccumulo(t *testing.T) {
	for _, v := range vectors(t) {
		expr := []byte(v.Expression)
		if err := visibility.Check(expr); (err != nil) != (v.Expected == "invalid") {
			t.Errorf("Check(%q) = %v, want %s", expr, err, v.Expected)
		}
		if got := visibility.NewAuthorizations(v.Authorizations...).Allow(expr); got != (v.Expected == "visible") {
			t.Errorf("%q.Allow(%q) = %v, want %s", v.Authorizations, expr, got, v.Expected)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]bool{visibility.MaxDepth: true, visibility.MaxDepth + 1: false} {
		expr := strings.Repeat("(", depth) + "a" + strings.Repeat(")", depth)
		if got := visibility.NewAuthorizations("a").Allow([]byte(expr)); got != want {
			t.Errorf("depth %d: Allow = %v, want %v", depth, got, want)
		}
	}
}

func FuzzAllow(f *testing.F) {
	for _, v := range vectors(f) {
		f.Add(v.Expression, strings.Join(v.Authorizations, ","))
	}
	f.Fuzz(func(t *testing.T, text, held string) {
		expr, labels := []byte(text), strings.Split(held, ",")
		if len(expr) > 0 && (visibility.Authorizations{}).Allow(expr) {
			t.Fatal("a labelled cell is visible without authorizations")
		}
		all := visibility.NewAuthorizations(labels...).Allow(expr)
		if all && visibility.Check(expr) != nil {
			t.Fatal("a malformed expression is visible")
		}
		if !all && visibility.NewAuthorizations(labels[1:]...).Allow(expr) {
			t.Fatal("fewer authorizations show more")
		}
	})
}
