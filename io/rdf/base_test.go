package rdf_test

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/rdf"
)

func TestAFilesLocationIsItsDefaultBase(t *testing.T) {
	for extension, text := range map[string]string{
		".ttl":    `<#me> <x:p> <other> .`,
		".trig":   `{ <#me> <x:p> <other> }`,
		".jsonld": `{"@id": "#me", "x:p": {"@id": "other"}}`,
		".rdf": `<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="x:">
			<r:Description r:ID="me"><x:p r:resource="other"/></r:Description></r:RDF>`,
	} {
		path := tempFile(t, "é #1"+extension, []byte(text))
		dir := "file://" + (&url.URL{Path: must(filepath.EvalSymlinks(filepath.Dir(path)))}).EscapedPath()
		for base, want := range map[string][2]string{
			"":             {dir + "/%C3%A9%20%231" + extension + "#me", dir + "/other"},
			"http://e/doc": {"http://e/doc#me", "http://e/other"},
		} {
			got := read(t, "direct", rdf.ReadOptions{Base: base}, path)
			if len(got) != 1 || [2]string{got[0].Subject.Value, got[0].Object.Value} != want {
				t.Errorf("%s with the base %q: got %v, want %v", extension, base, got, want)
			}
		}
	}
}

func TestLineFormatsRefuseRelativeIRIs(t *testing.T) {
	for _, name := range []string{"a.nt", "a.nq"} {
		for _, base := range []string{"", "http://e/"} {
			_, _, err := tryRead(t, "direct", rdf.ReadOptions{Base: base}, false, tempFile(t, name, []byte("<me> <x:p> <x:o> .\n")))
			if err == nil || !strings.Contains(err.Error(), ":1: relative IRI") {
				t.Errorf("%s with the base %q: got %v", name, base, err)
			}
		}
	}
}
