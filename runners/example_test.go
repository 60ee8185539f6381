package runners_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/runners"
	_ "github.com/sheaf/sheaf/runners/prism"
)

func init() { register.Function2x0(countLetters) }

var letters = beam.NewCounter("example", "LETTERS")

func countLetters(ctx context.Context, word string) { letters.Inc(ctx, int64(len(word))) }

func ExampleRun() {
	runners.Init()
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, countLetters, beam.Create(s, "oats", "barley"))

	result, err := runners.Run(context.Background(), p, runners.Options{Runner: "prism"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Counter("LETTERS"))
	// Output: 10
}

func ExampleWriteGraph() {
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, countLetters, beam.Create(s, "oats", "barley"))

	var graph strings.Builder
	if err := runners.WriteGraph(&graph, p); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(graph.String(), "countLetters"))
	// Output: true
}
