package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

const usualStatements = 4_000_000

// An rdfShape makes the object of a subject's nth statement.
type rdfShape func(random *rand.Rand, n int) term.Term

var rdfShapes = map[string]rdfShape{"entities": entityObject, "texts": textObject}

const (
	rdfResources = "http://data.example.org/resource/"
	rdfOntology  = "http://data.example.org/ontology#"
)

var rdfProperties = strings.Fields("label abstract partOf population elevation founded seeAlso address name comment code neighbour")

// entityObject gives the short terms of an encyclopaedia's facts.
func entityObject(random *rand.Rand, n int) term.Term {
	switch n % 8 {
	case 1:
		return term.Lang(rdfWords(random, 0, 1+random.IntN(4)), "en")
	case 2:
		return term.Typed(strconv.Itoa(random.IntN(1e6)), term.XSD+"integer")
	case 4:
		return term.Typed(fmt.Sprintf("%d-%02d-%02d", 1800+random.IntN(220), 1+random.IntN(12), 1+random.IntN(28)), term.XSD+"date")
	case 5:
		return term.Literal(rdfWords(random, 0, 1+random.IntN(8)))
	case 7:
		return term.Blank("n" + strconv.Itoa(random.IntN(1e6)))
	}
	return rdfResource(random, random.IntN(1e6))
}

// textObject gives mostly long literals in several scripts, some with quotes and line ends.
func textObject(random *rand.Rand, n int) term.Term {
	if n%4 == 3 {
		return entityObject(random, n)
	}
	script := 1 + random.IntN(len(rdfScripts)-1)
	text := rdfWords(random, script, 5+random.IntN(40))
	if random.IntN(5) == 0 {
		text += "\n\"" + rdfWords(random, script, 3) + "\" 🌾"
	}
	return term.Lang(text, rdfScripts[script].language)
}

var rdfScripts = []struct {
	language string
	letters  []rune
}{
	{"en", []rune("etaoinshrdlucmfwyp")},
	{"fr", []rune("esaitnruloédcmpàèç")},
	{"ru", []rune("оеаинтсрвлкмдпуяыь")},
	{"ja", []rune("のにはをたがでてとしれ日本年大国人")},
	{"ar", []rune("اليمونرتبةعدسفهكقح")},
}

func rdfWords(random *rand.Rand, script, n int) string {
	var text strings.Builder
	letters := rdfScripts[script].letters
	for word := range n {
		if word > 0 {
			text.WriteByte(' ')
		}
		for range 2 + random.IntN(7) {
			text.WriteRune(letters[random.IntN(len(letters))])
		}
	}
	return text.String()
}

func rdfResource(random *rand.Rand, id int) term.Term {
	return term.IRI(rdfResources + rdfWords(random, 0, 1) + "_" + strconv.Itoa(id))
}

// writeRDF writes n statements of a shape, in named graphs if the format has them.
func writeRDF(w *bufio.Writer, random *rand.Rand, shape rdfShape, format syntax.Format, n int) {
	out, err := syntax.NewWriter(w, format, syntax.WriteOptions{Prefixes: map[string]string{"res": rdfResources}})
	var s term.Statement
	for id := 0; n > 0 && err == nil; id++ {
		if s.Subject = rdfResource(random, id); format.HasGraphs() {
			s.Graph = term.IRI("http://data.example.org/graph/" + strconv.Itoa(id/1000))
		}
		for i := range min(n, 2+random.IntN(len(rdfProperties)-1)) {
			s.Predicate, s.Object = term.IRI(rdfOntology+rdfProperties[i]), shape(random, i)
			if i == 0 {
				s.Predicate, s.Object = term.IRI(term.RDF+"type"), term.IRI(rdfOntology+"Class"+strconv.Itoa(random.IntN(50)))
			}
			err, n = out.Write(s), n-1
		}
	}
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		panic(err)
	}
}

// rdfInput returns a file of usual statements, before scaling.
func (e *env) rdfInput(shape string, format syntax.Format, usual int) (string, error) {
	return e.input(fmt.Sprintf("rdf-%s-%d%s", shape, usual, format.Extension()), func(w *bufio.Writer, random *rand.Rand) {
		writeRDF(w, random, rdfShapes[shape], format, e.size(usual))
	})
}
