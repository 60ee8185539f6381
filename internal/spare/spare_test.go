package spare

import (
	"math/rand/v2"
	"testing"
)

func TestGetFitsWhateverWasPut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		Put(make([]byte, random.IntN(1<<random.IntN(24))))
		n := random.IntN(1 << random.IntN(24))
		if b := Get(n); len(b) > 0 || cap(b) < n || cap(b) > 2*(n+step) {
			t.Fatalf("Get(%d) has length %d and capacity %d", n, len(b), cap(b))
		}
	}
}
