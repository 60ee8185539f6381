package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/sheaf/sheaf/internal/testkit/outside"
)

const checkout = "../.."

// filesOf returns the text of the checkout's files that have an extension, by path.
func filesOf(t *testing.T, extension string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := filepath.WalkDir(checkout, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		data, err := os.ReadFile(path)
		texts[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func codeBlocks(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// sheafCommands returns the arguments of each line of a script that runs sheaf.
func sheafCommands(t *testing.T, script string) (commands [][]string) {
	t.Helper()
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		line = strings.Replace(strings.TrimSpace(line), "go run ./cmd/sheaf ", "sheaf ", 1)
		if line, _, _ = strings.Cut(line, " # "); !strings.HasPrefix(line, "sheaf ") {
			continue
		}
		words, err := shellquote.Split(line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		commands = append(commands, words[1:])
	}
	return commands
}

func TestREADMECommandsRun(t *testing.T) {
	sh := exampleShell(t)
	ran := 0
	for _, script := range codeBlocks(filesOf(t, ".md")[checkout+"/README.md"], "sh") {
		for _, args := range sheafCommands(t, script) {
			sh.ok(args...)
			ran++
		}
	}
	if ran == 0 {
		t.Error("the README has no command")
	}
}

// A snippet is an excerpt of a file that is compiled anyway, or else a whole file.
func TestGoSnippetsCompile(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var sources strings.Builder
	for _, code := range filesOf(t, ".go") {
		sources.WriteString(squeeze(code) + "\n")
	}
	for path, page := range filesOf(t, ".md") {
		for _, snippet := range codeBlocks(page, "go") {
			if strings.Contains(sources.String(), squeeze(snippet)) {
				continue
			}
			sh := newShell(t)
			sh.write("snippet.go", snippet)
			vet := exec.Command(outside.Program(t, "go"), "vet", sh.path("snippet.go"))
			if output, err := vet.CombinedOutput(); err != nil {
				t.Errorf("%s: this snippet is no excerpt, and does not compile alone:\n%s\n%s", path, snippet, output)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := filesOf(t, ".md")
	anchor := strings.NewReplacer(" ", "-", "`", "", "'", "", ",", "", ":", "", "/", "", ".", "")
	for path, page := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(page, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			if link[2] != "" && !strings.Contains(anchor.Replace(strings.ToLower(pages[target])), "#-"+link[2]+"\n") {
				err = fmt.Errorf("%s has no heading %s", target, link[2])
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}
