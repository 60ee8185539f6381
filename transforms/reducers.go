package transforms

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// The library's reducers take keys of any type, and keep them. The three sums
// also add values up before the shuffle, with no combiner.
var (
	// Identity, named "identity", only sorts and partitions the pairs.
	Identity = Reduction{identity{}}
	// IntSum, "int-sum", adds integers into an int32. A sum that does not fit
	// fails the job.
	IntSum = Reduction{intSum{}}
	// LongSum, "long-sum", adds integers into an int64. A sum that does not fit
	// fails the job.
	LongSum = Reduction{longSum{}}
	// DoubleSum, "double-sum", adds float64s. The order varies from run to run,
	// and with it the last bits of a sum that has to be rounded.
	DoubleSum = Reduction{doubleSum{}}
	// TextList, "text-list", collects strings into a sorted []string.
	TextList = Reduction{textList{}}
)

type (
	identity  struct{}
	intSum    struct{}
	longSum   struct{}
	doubleSum struct{}
	textList  struct{}
)

func init() {
	reducers.add("identity", identity{}, &class{
		types: func(in datum.PairType) (datum.PairType, error) { return in, nil },
		start: func(_ any, t *task) worker {
			return worker{reduce: func(key []byte, values shuffle.Values) error {
				for value := range values {
					if t.emit(key, value); !t.next() {
						break
					}
				}
				return nil
			}}
		},
	})
	reducers.add("int-sum", intSum{}, folding[int32]("integers", addIntegers(32), avro.Int, avro.Long))
	reducers.add("long-sum", longSum{}, folding[int64]("integers", addIntegers(64), avro.Int, avro.Long))
	reducers.add("double-sum", doubleSum{}, folding[float64]("float64s", addDoubles, avro.Double))
	reducers.add("text-list", textList{}, folding[[]string]("strings", listTexts, avro.String))
}

func isSum(r Reduction) bool {
	switch r.reducer.(type) {
	case intSum, longSum, doubleSum:
		return true
	}
	return false
}

// A fold appends the one value that the values of a key reduce to.
type fold func(dst []byte, values shuffle.Values) ([]byte, error)

// folding returns the class of a reducer that turns the values of each key,
// which have one of the given types, into one V.
func folding[V any](noun string, f fold, takes ...avro.Type) *class {
	return &class{
		types: func(in datum.PairType) (out datum.PairType, err error) {
			if !slices.Contains(takes, in.Value.Schema.Type) {
				return out, fmt.Errorf("it takes %s, and is given values of type %s", noun, in.Value.Name)
			}
			out.Key = in.Key
			out.Value, err = datum.Of[V]()
			return out, err
		},
		start: func(_ any, t *task) worker {
			return worker{reduce: func(key []byte, values shuffle.Values) (err error) {
				if t.scratch, err = f(t.scratch[:0], values); err == nil {
					t.emit(key, t.scratch)
				}
				return err
			}}
		},
	}
}

// addIntegers adds in 128 bits, so that only the total has to fit.
func addIntegers(size int) fold {
	return func(dst []byte, values shuffle.Values) ([]byte, error) {
		var total struct{ high, low uint64 }
		for value := range values {
			n := datum.Long(value)
			low, carry := bits.Add64(total.low, uint64(n), 0)
			total.high, total.low = total.high+uint64(n>>63)+carry, low
		}
		sum := int64(total.low)
		switch {
		case int64(total.high) != sum>>63:
			exact := new(big.Int).Lsh(big.NewInt(int64(total.high)), 64)
			return dst, fmt.Errorf("the sum %v does not fit in 64 bits", exact.Add(exact, new(big.Int).SetUint64(total.low)))
		case size == 32 && sum != int64(int32(sum)):
			return dst, fmt.Errorf("the sum %d does not fit in 32 bits; use long-sum", sum)
		}
		return binary.AppendVarint(dst, sum), nil
	}
}

func addDoubles(dst []byte, values shuffle.Values) ([]byte, error) {
	sum := math.Copysign(0, -1) // the only zero that changes no other number
	for value := range values {
		sum += datum.Double(value)
	}
	return datum.AppendDouble(dst, sum), nil
}

// maxList is the size in bytes past which a list is refused: no format or runner
// takes a much larger value.
const maxList = 1 << 30

func listTexts(dst []byte, values shuffle.Values) ([]byte, error) {
	var texts []string
	size := 0
	for value := range values {
		if size += len(value); size > maxList {
			return dst, errors.New("the list is larger than 1 GiB")
		}
		texts = append(texts, string(datum.Payload(value)))
	}
	slices.Sort(texts)
	dst = binary.AppendVarint(dst, int64(len(texts)))
	for _, text := range texts {
		dst = append(binary.AppendVarint(dst, int64(len(text))), text...)
	}
	return append(dst, 0), nil
}
