package files

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
)

// splitter asks its tracker to split at random moments, as a runner may.
type splitter struct {
	*offsetrange.Tracker
	random    *rand.Rand
	residuals *[]offsetrange.Restriction
}

func (s splitter) maybeSplit() {
	if s.random.IntN(4) == 0 {
		if _, residual, _ := s.TrySplit(s.random.Float64()); residual != nil {
			*s.residuals = append(*s.residuals, residual.(offsetrange.Restriction))
		}
	}
}

func (s splitter) TryClaim(position any) bool {
	s.maybeSplit()
	defer s.maybeSplit()
	return s.Tracker.TryClaim(position)
}

func TestDynamicSplitsReadEachLineOnce(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		fn := &readFn[textFormat, []byte]{SplitSize: 1 + random.Int64N(1<<random.IntN(22)) + 500, Bases: []int64{0}}
		var want, got []string
		dir := t.TempDir()
		for i := range 1 + random.IntN(5) {
			var text bytes.Buffer
			for range random.IntN(1 << random.IntN(13)) {
				want = append(want, fmt.Sprint(len(want), strings.Repeat("x", random.IntN(1<<random.IntN(12))), "\n"))
				text.WriteString(want[len(want)-1])
			}
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), text.Bytes(), 0o666); err != nil {
				t.Fatal(err)
			}
			fn.Bases = append(fn.Bases, fn.Bases[i]+int64(max(text.Len(), 1)))
		}
		fn.Files, _ = Match(t.Context(), dir)

		todo := fn.SplitRestriction(t.Context(), nil, fn.CreateInitialRestriction(nil))
		for i := 0; i < len(todo); i++ {
			tracker := sdf.NewLockRTracker(splitter{offsetrange.NewTracker(todo[i]), random, &todo})
			emit := func(_ beam.EventTime, chunk []byte) { got = slices.AppendSeq(got, strings.Lines(string(chunk))) }
			if err := fn.ProcessElement(t.Context(), 0, tracker, nil, emit, nil); err != nil || !tracker.IsDone() {
				t.Fatalf("seed %d: error %v, tracker %v", seed, err, tracker)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("seed %d: read %d of %d lines", seed, len(got), len(want))
		}
	}
}
