package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/klauspost/compress/gzip"

	"github.com/sheaf/sheaf/internal/compression/bunzip"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() {
	for _, shape := range []string{"entities", "texts"} {
		for _, format := range []syntax.Format{syntax.NTriples, syntax.NQuads} {
			addRDFCase("convert", shape, format, func(e *env, input string) []contender {
				return []contender{e.sheafConvert(input), e.serdi(input, format, 4), e.oxigraph("convert", input, 0)}
			})
			addRDFCase("count", shape, format, func(e *env, input string) []contender {
				return []contender{e.counter("sheaf", 0, nil, e.sheaf("rdf", "count", input)...), e.oxigraph("count", input, 2), e.oxigraph("count-parallel", input, 0), e.riot("count", input, 2)}
			})
		}
		for _, format := range []syntax.Format{syntax.Turtle, syntax.TriG} {
			addRDFCase("convert", shape, format, func(e *env, input string) []contender {
				return []contender{e.sheafConvert(input), e.serdi(input, format, 2), e.oxigraph("convert", input, 2), e.riot("convert", input, 2)}
			})
		}
		addRDFCase("convert", shape, syntax.RDFXML, func(e *env, input string) []contender {
			rapper := e.converter("rapper", 1, installed("rapper"), "rapper", "-q", "-o", "nquads", input)
			return []contender{e.sheafConvert(input), rapper, e.riot("convert", input, 1), e.oxigraph("convert", input, 0)}
		})
	}
	for _, shape := range []string{"entities", "texts"} {
		addRDFWriteCase(shape, syntax.Turtle, "serdi", "-b", "-i", "ntriples", "-o", "turtle")
		addRDFWriteCase(shape, syntax.RDFXML, "rapper", "-q", "-i", "ntriples", "-o", "rdfxml")
	}
	for _, form := range []string{"batches", "statements", "located"} {
		target := map[string]float64{"batches": 4}[form]
		addRDFCase("library-"+form, "entities", syntax.NTriples, func(e *env, input string) []contender {
			return []contender{e.converter("sheaf", 0, nil, e.child("rdf", form, input)...), e.serdi(input, syntax.NTriples, target)}
		})
	}
	for _, format := range []syntax.Format{syntax.NTriples, syntax.Turtle} {
		for _, job := range []string{"count", "convert"} {
			cases = append(cases, compressedRDF(job, format, "gzip", ".gz"), compressedRDF(job, format, "pbzip2", ".bz2"))
		}
	}
	cases = append(cases,
		benchCase{"rdf/convert/jsonld", jsonLD},
		benchCase{"rdf/convert/tiny", tinyRDF},
		benchCase{"rdf/convert/small-files", smallRDFFiles},
	)
	children["rdf"], children["decompress"] = convertWithLibrary, decompressAlone
	register.Function1x1(locatedStatement)
}

func addRDFCase(job, shape string, format syntax.Format, contenders func(e *env, input string) []contender) {
	cases = append(cases, benchCase{fmt.Sprintf("rdf/%s/%s-%s", job, format, shape), func(e *env) ([]contender, error) {
		input, err := e.rdfInput(shape, format, usualStatements)
		return contenders(e, input), err
	}})
}

// addRDFWriteCase compares sheaf with a peer that turns N-Triples into format.
func addRDFWriteCase(shape string, format syntax.Format, peer ...string) {
	addRDFCase("write-"+string(format), shape, syntax.NTriples, func(e *env, input string) []contender {
		result := func() (string, error) { return e.statementsIn(format) }
		return []contender{
			{name: "sheaf", command: e.sheaf("rdf", "convert", "--to", string(format), input), stdout: rdfOutput, result: result},
			{name: peer[0], command: append(slices.Clip(peer), input), stdout: rdfOutput, result: result, target: 2, missing: installed(peer[0])},
		}
	})
}

func (e *env) sheafConvert(input string) contender {
	return e.converter("sheaf", 0, nil, e.sheaf("rdf", "convert", input)...)
}

// compressedRDF aims to be within 25% of the slower of its two peers.
func compressedRDF(job string, format syntax.Format, program, extension string) benchCase {
	return benchCase{"rdf/" + job + "/" + string(format) + extension, func(e *env) ([]contender, error) {
		plain, err := e.rdfInput("entities", format, usualStatements)
		if err != nil {
			return nil, err
		}
		input, err := e.cached(filepath.Base(plain)+extension, func(path string) error {
			return setUp(e.root, "sh", "-c", `"$0" -c "$1" > "$2"`, program, plain, path)
		})
		run := e.counter
		if job == "convert" {
			run = e.converter
		}
		alone := contender{name: "decompression alone", command: e.child("decompress", input)}
		uncompressed := run("sheaf, plain file", 0, nil, e.sheaf("rdf", job, plain)...)
		slower := &alone
		if format == syntax.Turtle && extension == ".gz" {
			slower = &uncompressed
		}
		slower.target = 0.8
		return []contender{run("sheaf", 0, nil, e.sheaf("rdf", job, input)...), alone, uncompressed}, err
	}}
}

func decompressAlone(args []string) error {
	f, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer f.Close()
	var text io.Reader
	if buffered := bufio.NewReaderSize(f, 1<<18); filepath.Ext(args[0]) == ".bz2" {
		text = bunzip.NewReader(buffered)
	} else if text, err = gzip.NewReader(buffered); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, text)
	return err
}

func jsonLD(e *env) ([]contender, error) {
	input, err := e.rdfInput("entities", syntax.JSONLD, usualStatements/20)
	return []contender{e.sheafConvert(input), e.riot("convert", input, 0), e.oxigraph("convert", input, 0)}, err
}

func tinyRDF(e *env) ([]contender, error) {
	input, err := e.input("rdf-tiny.ttl", func(w *bufio.Writer, random *rand.Rand) { writeRDF(w, random, entityObject, syntax.Turtle, 20) })
	return []contender{e.sheafConvert(input), e.serdi(input, syntax.Turtle, 0), e.riot("convert", input, 0)}, err
}

func smallRDFFiles(e *env) ([]contender, error) {
	dir, err := e.cached("rdf-small-files", func(dir string) error {
		random := rand.New(rand.NewPCG(1, 0))
		err := os.Mkdir(dir, 0o777)
		for i := 0; i < e.size(20_000) && err == nil; i++ {
			var f *os.File
			if f, err = os.Create(filepath.Join(dir, fmt.Sprintf("%06d.ttl", i))); err == nil {
				w := bufio.NewWriter(f)
				writeRDF(w, random, entityObject, syntax.Turtle, 50)
				err = errors.Join(w.Flush(), f.Close())
			}
		}
		return err
	})
	script := `find "$0" -type f -exec cat {} + | serdi -b -i turtle -o nquads -`
	return []contender{e.sheafConvert(dir), e.converter("cat and serdi", 2, installed("serdi"), "sh", "-c", script, dir)}, err
}

// convertWithLibrary takes "batches", "statements" or "located", and an input.
func convertWithLibrary(args []string) error {
	read, write := rdf.Read, rdf.Write
	switch args[0] {
	case "batches":
		read, write = rdf.ReadBatches, rdf.WriteBatches
	case "located":
		read = rdf.ReadLocated
	}
	return runJob("direct", func(s beam.Scope) error {
		col, err := read(s, args[1:], rdf.ReadOptions{})
		if err != nil {
			return err
		}
		if args[0] == "located" {
			col = beam.ParDo(s, locatedStatement, col)
		}
		return write(s, col, "", rdf.WriteOptions{})
	})
}

func locatedStatement(l rdf.Located) term.Statement { return l.Statement }
