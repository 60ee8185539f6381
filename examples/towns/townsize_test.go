package main

import (
	"slices"
	"testing"

	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gathertest"
)

func TestTownSize(t *testing.T) {
	towns := transforms.MapStore(map[int64]string{2134: "Boston"})
	got, err := gathertest.Run(&TownSize{}, gathertest.Options{Stores: map[string]transforms.StoreSource{"towns": towns}},
		gathertest.Row{"info:zip_code": 2134, "members:ann": "adult", "members:bo": "child"},
		gathertest.Row{"info:zip_code": 99999, "members:cy": "adult"},
	)
	if err != nil {
		t.Fatal(err)
	}
	want := []transforms.Pair[string, int32]{{Key: "Boston", Value: 2}}
	if !slices.Equal(got.Pairs, want) || got.Counters["UNKNOWN_ZIP_CODE"] != 1 {
		t.Errorf("got %v", got)
	}
}
