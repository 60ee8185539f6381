package bunzip

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/dsnet/compress/bzip2"
)

// compress makes one stream, with blocks of 100 kB.
func compress(t *testing.T, text []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := bzip2.NewWriter(&out, &bzip2.WriterConfig{Level: 1})
	if err == nil {
		_, err = w.Write(text)
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// randomText has no runs, which bzip2 would spell with bytes outside the alphabet.
func randomText(random *rand.Rand, alphabet []byte, n int) []byte {
	text := make([]byte, n)
	for i, letter := 0, 0; i < n; i++ {
		letter = (letter + 1 + random.IntN(len(alphabet)-1)) % len(alphabet)
		text[i] = alphabet[letter]
	}
	return text
}

func TestStreamsAndBlocksAtEveryAlignment(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var want, file []byte
	for i := range 40 {
		text := randomText(random, []byte("abcde\n"), []int{0, random.IntN(50), random.IntN(5000), 0, random.IntN(300_000)}[i%5])
		want, file = append(want, text...), append(file, compress(t, text)...)
	}
	for _, source := range []io.Reader{bytes.NewReader(file), iotest.OneByteReader(bytes.NewReader(file)), iotest.DataErrReader(bytes.NewReader(file))} {
		if got, err := io.ReadAll(NewReader(source)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %d of %d bytes, error %v", len(got), len(want), err)
		}
	}
}

// A block lists the bytes that it uses as a bitmap, so an alphabet can spell a magic.
func TestMagicInsideABlock(t *testing.T) {
	for _, magic := range []uint64{blockMagic, endMagic} {
		var alphabet []byte
		for i := range magicBits {
			if magic>>(magicBits-1-i)&1 != 0 {
				alphabet = append(alphabet, byte(i))
			}
		}
		want := randomText(rand.New(rand.NewPCG(magic, 0)), alphabet, 250_000)
		file := compress(t, want)
		pieces := 0
		for s, p := (scanner{source: bytes.NewReader(file)}), (piece{}); !p.last; pieces++ {
			p, _ = s.next()
		}
		if pieces != 8 {
			t.Errorf("a header, three blocks with a false magic each and an end gave %d pieces", pieces)
		}
		if got, err := io.ReadAll(NewReader(bytes.NewReader(file))); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %d of %d bytes, error %v", len(got), len(want), err)
		}
	}
}

func TestDamageNeverChangesTheText(t *testing.T) {
	const want = "oats\nrye\n"
	first := compress(t, []byte(want[:5]))
	file := slices.Concat(first, compress(t, []byte(want[5:])))
	for cut := range len(file) {
		if _, err := io.ReadAll(NewReader(bytes.NewReader(file[:cut]))); !errors.Is(err, io.ErrUnexpectedEOF) && cut != len(first) {
			t.Errorf("a cut at byte %d gave error %v", cut, err)
		}
	}
	for bit := range 8 * len(file) {
		damaged := slices.Clone(file)
		damaged[bit/8] ^= 1 << (bit % 8)
		got, err := io.ReadAll(NewReader(bytes.NewReader(damaged)))
		if !bytes.HasPrefix([]byte(want), got) || err == nil && string(got) != want {
			t.Errorf("flipping bit %d gave %q, error %v", bit, got, err)
		}
	}
	for _, junk := range [][]byte{[]byte("junk"), make([]byte, 2*maxPiece)} {
		if _, err := io.ReadAll(NewReader(bytes.NewReader(slices.Concat(file, junk)))); err == nil {
			t.Errorf("%d bytes after the end were accepted", len(junk))
		}
	}
}

func TestLostBlockIsNoticed(t *testing.T) {
	file := compress(t, randomText(rand.New(rand.NewPCG(2, 0)), []byte("ab\n"), 100))
	s := scanner{source: bytes.NewReader(file)}
	_, _ = s.next()
	block, _ := s.next()
	empty := compress(t, nil)
	copy(empty[len(empty)-4:], block.data[6:10]) // the end of file's stream, without its block
	if _, err := io.ReadAll(NewReader(bytes.NewReader(empty))); !errors.Is(err, errCRC) {
		t.Errorf("got error %v", err)
	}
}
