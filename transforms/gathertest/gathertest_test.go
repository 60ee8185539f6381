package gathertest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gatherers"
	"github.com/sheaf/sheaf/transforms/gathertest"
)

func ExampleRun() {
	result, err := gathertest.Run(gatherers.FamilySize{}, gathertest.Options{},
		gathertest.Row{"info:zip_code": 94110, "members:ann": "adult", "members:bo": "child"},
		gathertest.Row{"info:zip_code": nil, "members:cy": "adult"},
		gathertest.Row{"members:di": "adult"},
		gathertest.Row{"info:name": "not requested"},
	)
	fmt.Println(result.Pairs, result.Counters, err)
	// Output: [{94110 2}] map[GATHERER_ROWS_PROCESSED:3 MISSING_ZIP_CODE:2] <nil>
}

func ExampleRunAs() {
	result, err := gathertest.RunAs[string, int64](gatherers.EmailDomainCount{}, gathertest.Options{Reducer: transforms.LongSum},
		gathertest.Row{"info:email": "ann@example.org"},
		gathertest.Row{"info:email": "bo@example.com"},
		gathertest.Row{"info:email": "cy@example.org"},
		gathertest.Row{"info:email": "di"},
	)
	fmt.Println(result.Pairs, result.Counters["INVALID_EMAIL"], err)
	// Output: [{example.com 1} {example.org 2}] 1 <nil>
}

func ExampleVersions() {
	type Visit struct {
		Page string `avro:"page"`
	}
	opts := gathertest.Options{Params: map[string]string{"kiji.export.map.family": "log", "kiji.export.max.versions": "2"}}
	result, err := gathertest.Run(&gatherers.MapTypeDelimitedFile{}, opts, gathertest.Row{
		"@id":       []any{"ann", 7},
		"log:mood":  gathertest.Versions{10: "sad", 20: "calm", 30: "glad"},
		"log:visit": gathertest.Versions{40: gathertest.Avro(Visit{"/home"})},
	})
	for _, pair := range result.Pairs {
		fmt.Println(pair.Key)
	}
	fmt.Println(err)
	// Output:
	// ['ann', 7]|30|mood|glad
	// ['ann', 7]|20|mood|calm
	// ['ann', 7]|40|visit|{"page":"/home"}
	// <nil>
}

func TestFailures(t *testing.T) {
	for want, row := range map[string]gathertest.Row{
		"gatherer family-size: row ['h9']":              {"@id": "h9", "info:zip_code": "94110"},
		"wrap the []string in gathertest.Avro":          {"info:zip_code": []string{"a"}},
		"family-size: row ['h8'], column info:zip_code": {"@id": "h8", "info:zip_code": true},
		"row 1, column info:zip_code":                   {"info:zip_code": gathertest.Avro(make(chan int))},
	} {
		if _, err := gathertest.Run(gatherers.FamilySize{}, gathertest.Options{}, row); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
}
