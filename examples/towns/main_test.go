package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/runners/runnertest"
)

// asCommand makes the test binary act as the program.
const asCommand = "TOWNS_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	testkit.Main(m)
}

func TestTheCommandsInTheDocComment(t *testing.T) {
	source, err := os.ReadFile("main.go")
	if err != nil {
		t.Fatal(err)
	}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		if runner == runnertest.Twice {
			t.Skip("the commands print their results, which no runner that retries allows")
		}
		var stdout []byte
		env := append(os.Environ(), asCommand+"=1", "SHEAF_STORE=local:"+t.TempDir())
		for _, line := range regexp.MustCompile(`go run \. (.*)`).FindAllSubmatch(source, -1) {
			args := strings.Fields(string(line[1]))
			if args[0] == "gather" {
				args = append(args, "--runner", runner)
			}
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
			cmd.Env, cmd.Stderr = env, &stderr
			if stdout, err = cmd.Output(); err != nil {
				t.Fatalf("%s: %v\n%s", line[0], err, &stderr)
			}
		}
		if want := "key,households,people,largest\nBoston,1,2,2\nSan Francisco,2,5,3\n"; string(stdout) != want {
			t.Errorf("got\n%swant\n%s", stdout, want)
		}
	})
}
