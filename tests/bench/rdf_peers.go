package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// rdfOutput is the file that each contender's statements, or count, go to.
const rdfOutput = "out.nq"

// peerProgram returns a file below a peer's folder, and a contender's before and
// missing. If the file is not there, before copies the peer's sources from
// tests/bench/peers and runs build.
func (e *env) peerProgram(name, file string, build ...string) (path string, before func() error, missing error) {
	dir := filepath.Join(e.dir, "peers", name)
	path = filepath.Join(dir, file)
	if _, err := os.Stat(path); err == nil {
		return path, nil, nil
	}
	return path, func() error {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		sources := os.DirFS(filepath.Join(e.root, "tests", "bench", "peers", name))
		return cmp.Or(os.RemoveAll(dir), os.CopyFS(dir, sources), setUp(dir, build...))
	}, installed(build[0])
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
	program, build, missing := e.peerProgram("oxigraph", "target/release/oxigraph-peer", "cargo", "build", "--release")
	c := e.counter("oxigraph", target, missing, program, job, input)
	switch c.before = build; job {
	case "convert":
		c.result = e.statements
	case "count-parallel":
		c.name = "oxigraph, all cores"
	}
	return c
}

func (e *env) riot(job, input string, target float64) contender {
	jars, build, missing := e.peerProgram("riot", "lib", "mvn", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib")
	riot := []string{"java", "-cp", filepath.Join(jars, "*"), "riotcmd.riot"}
	c := e.converter("riot", target, missing, append(riot, "--stream=nquads", input)...)
	if job == "count" { // It prints its count on standard error.
		c = e.counter("riot", target, missing, slices.Concat([]string{"sh", "-c", `exec "$@" 2>&1`, "sh"}, riot, []string{"--count", input})...)
	}
	c.before = build
	return c
}

// statementCount returns the digits of the output's last word.
func (e *env) statementCount() (string, error) {
	text, err := os.ReadFile(e.output(rdfOutput))
	words := strings.Fields("none " + string(text))
	return strings.ReplaceAll(words[len(words)-1], ",", ""), err
}

func (e *env) statements() (string, error) { return e.statementsIn(syntax.NQuads) }

// statementsIn digests the output, apart from its escapes and blank node labels.
func (e *env) statementsIn(format syntax.Format) (string, error) {
	f, err := os.Open(e.output(rdfOutput))
	if err != nil {
		return "", err
	}
	defer f.Close()
	var d digest
	var key []byte
	for s, err := range syntax.Statements(f, format, syntax.ParseOptions{}) {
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
