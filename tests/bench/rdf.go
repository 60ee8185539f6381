package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/klauspost/compress/gzip"

	"github.com/sheaf/sheaf/internal/compression/bunzip"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/syntax"
)

func init() {
	for _, shape := range []string{"entities", "texts"} {
		for _, format := range []syntax.Format{syntax.NTriples, syntax.NQuads} {
			addRDFCase("convert", shape, format, func(e *env, input string) []contender {
				return []contender{e.sheafConvert(input), e.serdi(input, format, 4), e.oxigraph("convert", input, 0)}
			})
			addRDFCase("count", shape, format, func(e *env, input string) []contender {
				return []contender{e.sheafCount("sheaf", 0, input), e.oxigraph("count", input, 2), e.oxigraph("count-parallel", input, 0), e.riot("count", input, 2)}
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
	addRDFCase("write-turtle", "entities", syntax.NTriples, func(e *env, input string) []contender {
		return []contender{
			{name: "sheaf", command: e.sheaf("rdf", "convert", "--to", "turtle", input), stdout: "out.ttl"},
			{name: "serdi", command: []string{"serdi", "-b", "-i", "ntriples", "-o", "turtle", input}, stdout: "out.ttl", missing: installed("serdi")},
		}
	})
	addRDFCase("library", "entities", syntax.NTriples, func(e *env, input string) []contender {
		return []contender{
			e.converter("sheaf, batches", 0, nil, e.child("rdf", "direct", "batches", input)...),
			e.converter("sheaf, statements", 0, nil, e.child("rdf", "direct", "statements", input)...),
			e.converter("sheaf, batches on prism", 0, nil, e.child("rdf", "prism", "batches", input)...),
			e.converter("sheaf, statements on prism", 0, nil, e.child("rdf", "prism", "statements", input)...),
			e.serdi(input, syntax.NTriples, 4),
		}
	})
	cases = append(cases,
		compressedRDF(syntax.NTriples, "gzip", ".gz"),
		compressedRDF(syntax.NTriples, "pbzip2", ".bz2"),
		compressedRDF(syntax.Turtle, "gzip", ".gz"),
		compressedRDF(syntax.Turtle, "pbzip2", ".bz2"),
		benchCase{"rdf/convert/jsonld", jsonLD},
		benchCase{"rdf/convert/tiny", tinyRDF},
		benchCase{"rdf/convert/small-files", smallRDFFiles},
	)
	children["rdf"], children["decompress"] = convertWithLibrary, decompressAlone
}

func addRDFCase(job, shape string, format syntax.Format, contenders func(e *env, input string) []contender) {
	cases = append(cases, benchCase{fmt.Sprintf("rdf/%s/%s-%s", job, format, shape), func(e *env) ([]contender, error) {
		input, err := e.rdfInput(shape, format, usualStatements)
		return contenders(e, input), err
	}})
}

func (e *env) sheafConvert(input string) contender {
	return e.converter("sheaf", 0, nil, e.sheaf("rdf", "convert", input)...)
}

func (e *env) sheafCount(name string, target float64, input string) contender {
	return e.counter(name, target, nil, e.sheaf("rdf", "count", input)...)
}

// compressedRDF aims to be within 25% of the slower of its two peers.
func compressedRDF(format syntax.Format, program, extension string) benchCase {
	return benchCase{"rdf/count/" + string(format) + extension, func(e *env) ([]contender, error) {
		plain, err := e.rdfInput("entities", format, usualStatements)
		if err != nil {
			return nil, err
		}
		input, err := e.cached(filepath.Base(plain)+extension, func(path string) error {
			return setUp(e.root, "sh", "-c", `"$0" -c "$1" > "$2"`, program, plain, path)
		})
		return []contender{
			e.sheafCount("sheaf", 0, input),
			{name: "decompression alone", command: e.child("decompress", input), target: 0.8},
			e.sheafCount("sheaf, plain file", 0, plain),
		}, err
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
	return []contender{e.sheafConvert(dir), e.converter("cat and serdi", 0, installed("serdi"), "sh", "-c", script, dir)}, err
}

// convertWithLibrary takes a runner, "batches" or "statements", and an input.
func convertWithLibrary(args []string) error {
	read, write := rdf.Read, rdf.Write
	if args[1] == "batches" {
		read, write = rdf.ReadBatches, rdf.WriteBatches
	}
	p, s := beam.NewPipelineWithRoot()
	col, err := read(s, args[2:], rdf.ReadOptions{})
	if err == nil {
		err = write(s, col, "", rdf.WriteOptions{})
	}
	if err == nil {
		err = runPipeline(args[0], p)
	}
	return err
}
