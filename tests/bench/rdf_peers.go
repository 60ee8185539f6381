package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// rdfOutput is the file that each contender's N-Quads, or count, go to.
const rdfOutput = "out.nq"

// peerProgram returns a file below a peer's folder. If the file is missing, it
// copies the peer's sources there from tests/bench/peers and runs build.
func (e *env) peerProgram(name, file string, build ...string) (string, error) {
	dir := filepath.Join(e.dir, "peers", name)
	path := filepath.Join(dir, file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := cmp.Or(installed(build[0]), os.RemoveAll(dir)); err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(e.root, "tests", "bench", "peers", name))); err != nil {
		return "", err
	}
	return path, setUp(dir, build...)
}

func (e *env) converter(name string, target float64, missing error, command ...string) contender {
	return contender{name: name, command: command, stdout: rdfOutput, target: target, result: e.statements, missing: missing}
}

func (e *env) counter(name string, target float64, missing error, command ...string) contender {
	return contender{name: name, command: command, stdout: rdfOutput, target: target, result: e.statementCount, missing: missing}
}

// serdi is given -b, its fastest setting for output.
func (e *env) serdi(input string, format syntax.Format, target float64) contender {
	return e.converter("serdi", target, installed("serdi"), "serdi", "-b", "-i", string(format), "-o", "nquads", input)
}

func (e *env) oxigraph(job, input string, target float64) contender {
	program, err := e.peerProgram("oxigraph", "target/release/oxigraph-peer", "cargo", "build", "--release")
	switch job {
	case "convert":
		return e.converter("oxigraph", target, err, program, job, input)
	case "count":
		return e.counter("oxigraph", target, err, program, job, input)
	}
	return e.counter("oxigraph, all cores", target, err, program, job, input)
}

func (e *env) riot(job, input string, target float64) contender {
	jars, err := e.peerProgram("riot", "lib", "mvn", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib")
	command := []string{"java", "-cp", filepath.Join(jars, "*"), "riotcmd.riot"}
	if job == "convert" {
		return e.converter("riot", target, err, append(command, "--stream=nquads", input)...)
	}
	// It prints its count on standard error.
	return e.counter("riot", target, err, append([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, append(command, "--count", input)...)...)
}

// statementCount returns the digits of the output's last word.
func (e *env) statementCount() (string, error) {
	text, err := os.ReadFile(e.output(rdfOutput))
	words := strings.Fields("none " + string(text))
	return strings.ReplaceAll(words[len(words)-1], ",", ""), err
}

// statements digests the output, apart from its escapes and blank node labels.
func (e *env) statements() (string, error) {
	f, err := os.Open(e.output(rdfOutput))
	if err != nil {
		return "", err
	}
	defer f.Close()
	var d digest
	var key []byte
	for s, err := range syntax.Statements(f, syntax.NQuads, syntax.ParseOptions{}) {
		if err != nil {
			return "", err
		}
		if s.Object.Kind == term.KindBlank {
			s.Object.Value = ""
		}
		key, _ = s.AppendBinary(key[:0])
		d.add(key)
	}
	return d.String(), nil
}
