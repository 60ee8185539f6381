package remote

import (
	"context"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/transforms/stats"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/runners"
)

// OwnProgram is the first argument of [Command] that selects a word count written as
// a user would write it: with plain Beam transforms and package flag. It takes
// flags, among them --password, and then an input and an output.
const OwnProgram = "own-program"

func init() {
	register.Function3x0(splitWords)
	register.Function2x1(formatCount)
	beam.RegisterType(reflect.TypeFor[word]())
}

// A word has a nil slice, which the coders of a Java engine would mangle.
type word struct {
	Tags []byte
	Text string
}

func splitWords(ctx context.Context, line string, emit func(word)) {
	for text := range strings.FieldsSeq(line) {
		beam.NewCounter("count", "WORDS").Inc(ctx, 1)
		emit(word{Text: text})
	}
}

func formatCount(w word, count int) string { return fmt.Sprint(w.Text, " ", count) }

func ownProgram(args []string) error {
	runners.Init()
	runner := flag.String("runner", "", "")
	flag.String("password", "", "")
	if err := flag.CommandLine.Parse(args); err != nil {
		return err
	}
	p, s := beam.NewPipelineWithRoot()
	lines, err := files.ReadLines(s, []string{flag.Arg(0)}, files.ReadOptions{})
	if err != nil {
		return err
	}
	counts := beam.ParDo(s, formatCount, stats.Count(s, beam.ParDo(s, splitWords, lines)))
	if err := files.WriteLines(s, counts, flag.Arg(1), files.WriteOptions{}); err != nil {
		return err
	}
	result, err := runners.Run(context.Background(), p, runners.Options{Runner: *runner})
	fmt.Println(result.Counter("WORDS"), "words")
	return err
}

// CheckOwnProgram runs it with a runner's flags.
func CheckOwnProgram(t *testing.T, flags ...string) {
	root := NewRoot()
	input := Write(t, root+"in.txt", "to be or\nnot to be\n")
	Expect(t, slices.Concat([]string{OwnProgram}, flags, []string{input, root + "out"}), 0, "6 words")
	if got, want := Lines(t, root+"out"), []string{"be 2\n", "not 1\n", "or 1\n", "to 2\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
